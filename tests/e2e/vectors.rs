//! The program against the values and key files of an independent implementation.
//!
//! The key files are too large to keep here, so they are read from `../shared/vectors`. Without them the tests are skipped,
//! except in CI when `../shared` exists.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::harness::{Sandbox, repository};
use crate::tools::outside_key_files;

/// One lattice's known values, and the folder of its key files.
#[derive(Clone, Copy)]
struct Vectors {
    json: &'static str,
    outside: &'static str,
}

const PAPER: Vectors = Vectors { json: "crates/core/tests/vectors.json", outside: "../shared/vectors" };
const RING: Vectors = Vectors { json: "crates/core/tests/ring-vectors.json", outside: "../shared/vectors/ring" };

impl Vectors {
    fn section(self, name: &str) -> Vec<Value> {
        let json = fs::read(repository().join(self.json)).unwrap();
        let entries = serde_json::from_slice::<Value>(&json).unwrap()[name].as_array().unwrap().clone();
        assert!(!entries.is_empty());
        entries
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Returns the part of an id before any `@`, after which its key files are named.
fn stem(id: &Value) -> &str {
    text(id).split('@').next().unwrap()
}

/// Returns a sandbox in which `valid` and `invalid` lead to the outside key files, or `None` if the test must be
/// skipped.
fn outside_files(vectors: Vectors) -> Option<Sandbox> {
    let directory = outside_key_files(vectors.outside)?;
    let sandbox = Sandbox::empty();
    for name in ["valid", "invalid"] {
        symlink(directory.join(name), sandbox.path(name)).unwrap();
    }
    Some(sandbox)
}

fn files_in(sandbox: &Sandbox, directory: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(directory)).unwrap();
    entries.map(|entry| format!("{directory}/{}", entry.unwrap().file_name().display())).collect()
}

/// The two ends of each pair take turns at its known outputs.
fn assert_known_outputs(vectors: Vectors, sandbox: &Sandbox, directory: &str) {
    for pair in vectors.section("pairs") {
        for (turn, case) in pair["outputs"].as_array().unwrap().iter().enumerate() {
            let own = stem(&pair["ids"][turn % 2]);
            let peer = stem(&pair["ids"][1 - turn % 2]);
            let keys = format!("--key {directory}/{own}.key --peer {directory}/{peer}.pub");
            let options = format!("--context={} --length {}", text(&case["context"]), case["length"]);
            assert_eq!(sandbox.run(&format!("derive {keys} {options}")).text().trim_end(), case["output"], "{keys}");
        }
    }
}

#[test]
fn the_seeds_give_the_known_fingerprints_and_outputs() {
    check_seeds(PAPER);
    check_seeds(RING);
}

fn check_seeds(vectors: Vectors) {
    let sandbox = Sandbox::empty();
    for key in vectors.section("keys") {
        sandbox.write("seed", text(&key["seed"]));
        let [id, suite] = ["id", "suite"].map(|field| text(&key[field]));
        let sides = key["sides"].as_str().unwrap_or("both");
        let keygen =
            format!("keygen {id} --suite {suite} --sides {sides} --seed-file seed -o {}.key", stem(&key["id"]));
        assert_eq!(sandbox.run(&keygen).text().trim_end(), key["fingerprint"]);
    }
    assert_known_outputs(vectors, &sandbox, ".");
}

#[test]
fn every_valid_outside_file_is_accepted() {
    check_valid_files(PAPER);
    check_valid_files(RING);
}

fn check_valid_files(vectors: Vectors) {
    let Some(sandbox) = outside_files(vectors) else { return };
    let keys = vectors.section("keys");
    for file in files_in(&sandbox, "valid") {
        let described = sandbox.run(&format!("inspect --json {file}")).json();
        let known = keys.iter().find(|key| key["id"] == described["id"]).unwrap();
        assert_eq!(described["fingerprint"], known["fingerprint"], "{file}");
    }
    assert_eq!(sandbox.shell("swoosh verify valid/*.pub").text().lines().count(), keys.len());
    assert_known_outputs(vectors, &sandbox, "valid");
}

#[test]
fn every_invalid_outside_file_is_refused() {
    check_invalid_files(PAPER);
    check_invalid_files(RING);
}

fn check_invalid_files(vectors: Vectors) {
    let Some(sandbox) = outside_files(vectors) else { return };
    let files = files_in(&sandbox, "invalid");
    assert_eq!(files.len(), vectors.section("invalid").len());
    let keys = vectors.section("keys");
    let own = format!("valid/{}.key", stem(&keys[0]["id"]));
    for file in files {
        // This prefix blames the file itself. Keys that merely do not pair are named together.
        let blamed = format!("swoosh: {file}: ");
        if file.ends_with(".key") {
            sandbox
                .refuses(&format!("derive --key {file} --peer valid/bob.pub -o out"), 3, &blamed)
                .fails(3, "damaged");
            sandbox.refuses(&format!("pubkey --key {file} -o out"), 3, &blamed);
        } else {
            sandbox.refuses(&format!("verify {file}"), 3, &blamed);
            sandbox.refuses(&format!("derive --key {own} --peer {file} -o out"), 3, &blamed);
        }
    }
}
