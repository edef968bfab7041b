//! The shape of `bench`'s report. No test depends on a speed.

use crate::harness::{Run, Sandbox};

const OPERATIONS: [&str; 5] = ["derive", "derive_from_bytes", "keygen", "prove", "verify"];

#[test]
fn json_has_a_time_for_every_operation_on_the_chosen_backend() {
    let report = Sandbox::empty().command("bench --json").env("SWOOSH_BACKEND", "portable").outcome().json();
    assert_eq!(report["backend"], "portable");
    assert!(report["microseconds"]["x25519"].as_f64().unwrap() > 0.0);
    for name in OPERATIONS {
        assert!(report["microseconds"][name].as_f64().unwrap() > 0.0, "{name}");
        assert!(report["default_suite_microseconds"][name].as_f64().unwrap() > 0.0, "{name}");
    }
}

#[test]
fn the_table_gives_each_time_as_a_ratio_to_x25519() {
    let table = Sandbox::empty().run("bench").text();
    let row = |name| -> Vec<f64> {
        let line = table.lines().find(|line| line.split_whitespace().next() == Some(name)).unwrap();
        line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
    };
    let x25519 = row("x25519")[0];
    for name in OPERATIONS {
        let [time, ratio, default_time, default_ratio] = row(name)[..] else { panic!("{name} in:\n{table}") };
        for (time, ratio) in [(time, ratio), (default_time, default_ratio)] {
            assert!((time / x25519 - ratio).abs() < 0.1 + ratio / 100.0, "{name} in:\n{table}");
        }
    }
}

#[test]
fn all_adds_every_scheme_and_the_split_kem() {
    let sandbox = Sandbox::empty();
    let (report, list) = (sandbox.run("bench --all --json").json(), sandbox.run("kem list --json").json());
    let kems = report["kems"].as_array().unwrap();
    assert_eq!(kems.len(), list.as_array().unwrap().len());
    for (kem, listed) in kems.iter().zip(list.as_array().unwrap()) {
        assert_eq!((&kem["name"], &kem["public_key_bytes"]), (&listed["name"], &listed["public_key_bytes"]));
        assert!(["keygen", "encaps", "decaps"].iter().all(|name| kem["microseconds"][name].as_f64().unwrap() > 0.0));
    }
    assert!(report["kwaay"]["microseconds"]["frodokex_sender_keygen"].as_f64().unwrap() > 0.0);
}
