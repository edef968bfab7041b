//! The shell examples, and the commands that the README shows.

use std::fs;

use crate::harness::{SWOOSH, Sandbox, repository};

#[test]
fn the_exchange_agrees_and_cleans_up() {
    let sandbox = Sandbox::empty();
    let script = repository().join("examples/exchange.sh");
    let text = sandbox.shell(&format!("TMPDIR=$PWD SWOOSH='{SWOOSH}' '{}'", script.display())).text();
    let keys: Vec<_> = text.lines().filter_map(|line| line.split_once(" derives")).map(|(_, key)| key.trim()).collect();
    assert!(matches!(keys[..], [alice, bob] if alice == bob && alice.len() == 64), "{text}");
    assert!(sandbox.names().is_empty());
}

#[test]
fn the_readme_session_works() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let code_blocks = readme.split("```").skip(1).step_by(2);
    let session: Vec<_> = code_blocks.flat_map(str::lines).filter(|line| line.starts_with("swoosh ")).collect();
    let text = Sandbox::empty().shell(&session.join("\n")).text();
    assert!(matches!(text.lines().collect::<Vec<_>>()[..], [_, _, alice, bob] if alice == bob), "{text}");
}
