//! Finding modules that import each other.
//!
//! A parent and its own descendants may use each other. Any other import counts as one between two siblings: the children
//! of the nearest common ancestor under which the user and the definer lie.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::Import;

/// For each module, the siblings that it uses, each with one import that shows it.
type Graph<'a> = BTreeMap<&'a [String], BTreeMap<&'a [String], &'a Import>>;

/// Describes each group of siblings that can all reach each other, by the imports that tie it together.
pub(crate) fn find(imports: &[Import]) -> Vec<String> {
    let graph = between_siblings(imports);
    let mut groups = BTreeSet::new();
    for &module in graph.keys() {
        let mut group = reachable(&graph, module);
        group.retain(|other| reachable(&graph, other).contains(module));
        if !group.is_empty() {
            groups.insert(group);
        }
    }
    groups.iter().map(|group| describe(&graph, group)).collect()
}

fn between_siblings(imports: &[Import]) -> Graph<'_> {
    let mut graph = Graph::new();
    for import in imports {
        let Import { user, definer, .. } = import;
        if let Some(depth) = user.iter().zip(definer).position(|(a, b)| a != b) {
            graph.entry(&user[..=depth]).or_default().entry(&definer[..=depth]).or_insert(import);
        }
    }
    graph
}

/// Returns the modules that one or more imports lead to from `start`.
fn reachable<'a>(graph: &Graph<'a>, start: &'a [String]) -> BTreeSet<&'a [String]> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(module) = waiting.pop() {
        for &next in graph.get(module).into_iter().flat_map(BTreeMap::keys) {
            if reached.insert(next) {
                waiting.push(next);
            }
        }
    }
    reached
}

fn describe(graph: &Graph<'_>, group: &BTreeSet<&[String]>) -> String {
    let edges = group.iter().flat_map(|module| &graph[module]).filter(|(used, _)| group.contains(*used));
    let lines: Vec<_> = edges
        .map(|(_, Import { user, definer, written })| {
            format!("    {} uses {}, as {}", user.join("::"), definer.join("::"), written.join("::"))
        })
        .collect();
    lines.join("\n")
}
