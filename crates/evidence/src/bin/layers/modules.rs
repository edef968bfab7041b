//! Reading which of a crate's modules use which. Code that is only for tests is left out.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree};

use crate::Result;

/// The segments of a path. That of a module starts below the crate's root, so the root's is empty.
pub(crate) type Segments = Vec<String>;

/// One module's use of an item or module that another defines.
pub(crate) struct Import {
    pub(crate) user: Segments,
    pub(crate) definer: Segments,
    /// The path as the user wrote it.
    pub(crate) written: Segments,
}

/// All modules of one crate.
#[derive(Default)]
pub(crate) struct Modules(BTreeMap<Segments, Module>);

#[derive(Default)]
struct Module {
    /// What each name stands for that a `use` brings in, and so perhaps passes on.
    aliases: BTreeMap<String, Segments>,
    /// Every path that may lead into this crate.
    paths: Vec<Segments>,
}

impl Modules {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let mut modules = Self::default();
        let directory = root.parent().ok_or("a file is in a directory")?;
        modules.add(Vec::new(), parse(root)?, directory)?;
        Ok(modules)
    }

    /// Adds a module and its descendants, whose files are in `directory`.
    fn add(&mut self, path: Segments, items: Vec<Item>, directory: &Path) -> Result<()> {
        let mut module = Module::default();
        for item in items.into_iter().filter(|item| !is_for_tests(item)) {
            match item {
                Item::Use(item) => module.add_use(Vec::new(), &item.tree),
                Item::Mod(child) => {
                    let name = child.ident.to_string();
                    let directory = directory.join(&name);
                    let items = match child.content {
                        Some((_, items)) => items,
                        None if directory.join("mod.rs").exists() => parse(&directory.join("mod.rs"))?,
                        None => parse(&directory.with_extension("rs"))?,
                    };
                    self.add([&path[..], &[name]].concat(), items, &directory)?;
                }
                item => module.add_paths_in(item.into_token_stream()),
            }
        }
        self.0.insert(path, module);
        Ok(())
    }

    pub(crate) fn imports(&self) -> Vec<Import> {
        let mut imports = Vec::new();
        for (user, module) in &self.0 {
            for written in &module.paths {
                imports.push(Import {
                    user: user.clone(),
                    definer: self.resolve(user, written),
                    written: written.clone(),
                });
            }
        }
        imports
    }

    /// Follows a path, through any re-exports, to the last module that it reaches. That of another crate stays at `start`.
    fn resolve(&self, start: &Segments, path: &[String]) -> Segments {
        let mut module = start.clone();
        for segment in path {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => match self.0[&module].aliases.get(segment) {
                    Some(meaning) if meaning[0] != *segment => module = self.resolve(&module, meaning),
                    _ => break,
                },
            }
        }
        module
    }
}

impl Module {
    fn add_use(&mut self, mut path: Segments, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree)),
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(item) => (&item.ident, &item.ident),
            UseTree::Rename(item) => (&item.ident, &item.rename),
        };
        path.push(name.to_string());
        self.aliases.insert(alias.to_string(), path.clone());
        self.paths.push(path);
    }

    /// Finds the paths that start with `crate` or `super`. It works on tokens, so that it sees into macros.
    fn add_paths_in(&mut self, code: TokenStream) {
        let tokens: Vec<_> = code.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, others @ ..] = rest {
            match first {
                TokenTree::Ident(word) if word == "crate" || word == "super" => {
                    rest = self.add_path_at(Vec::new(), rest);
                    continue;
                }
                TokenTree::Group(group) => self.add_paths_in(group.stream()),
                _ => {}
            }
            rest = others;
        }
    }

    /// Adds the path that continues `path` at the start of `tokens`, and returns the tokens after it.
    fn add_path_at<'a>(&mut self, mut path: Segments, tokens: &'a [TokenTree]) -> &'a [TokenTree] {
        match tokens {
            [TokenTree::Ident(word), rest @ ..] => {
                path.push(word.to_string());
                if let [first, second, rest @ ..] = rest
                    && is_mark(first, ':')
                    && is_mark(second, ':')
                {
                    return self.add_path_at(path, rest);
                }
                self.paths.push(path);
                rest
            }
            [TokenTree::Group(list), rest @ ..] if list.delimiter() == Delimiter::Brace => {
                let list: Vec<_> = list.stream().into_iter().collect();
                for branch in list.split(|token| is_mark(token, ',')) {
                    self.add_path_at(path.clone(), branch);
                }
                rest
            }
            _ => {
                self.paths.push(path);
                tokens
            }
        }
    }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == mark)
}

fn parse(file: &Path) -> Result<Vec<Item>> {
    let source = fs::read_to_string(file).map_err(|cause| format!("{}: {cause}", file.display()))?;
    Ok(syn::parse_file(&source)?.items)
}

fn is_for_tests(item: &Item) -> bool {
    let attributes = match item {
        Item::Mod(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        _ => return false,
    };
    attributes.iter().any(|attribute| {
        let text = attribute.meta.to_token_stream().to_string().replace(' ', "");
        text == "test" || text == "cfg(test)"
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::circles;

    fn count_circles(source: &str) -> usize {
        let mut modules = Modules::default();
        modules.add(Vec::new(), syn::parse_file(source).unwrap().items, Path::new("")).unwrap();
        circles::find(&modules.imports()).len()
    }

    #[test]
    fn a_circle_is_found_however_it_is_written() {
        for source in [
            "mod a { use crate::b::B; } mod b { use super::a::*; }",
            "mod a { use crate::b; } mod b { use crate::c; } mod c { use crate::a; }",
            "pub use a::A as Other; mod a { use crate::b::B; } mod b { use crate::{Other, X}; }",
            "mod a { fn f() { m!(crate::b::g()) } } mod b { fn g() { use crate::{x, a::f}; } }",
            "mod a { mod child { use crate::b::B; } } mod b { use crate::a::A; }",
            "mod parent { mod a { use super::b; } mod b { use super::a; } }",
        ] {
            assert_eq!(count_circles(source), 1, "{source}");
        }
    }

    #[test]
    fn parents_tests_and_other_crates_make_no_circle() {
        for source in [
            "mod a { use child::C; mod child { use super::A; } }",
            "mod a { use crate::b::B; } mod b { #[cfg(test)] mod tests { use crate::a::A; } }",
            "mod a { use crate::b::B; } mod b { use other::a::A; pub(crate) struct B; }",
        ] {
            assert_eq!(count_circles(source), 0, "{source}");
        }
    }
}
