//! `kem list`, `keygen`, `encaps` and `decaps`.

use aws_lc_rs::kem::{DecapsulationKey, ML_KEM_768};
use serde_json::json;

use crate::harness::{Sandbox, as_people_save, hex_line, sample};

const DECAPS: &str = "kem decaps --key x.key ct";

/// Makes a sandbox with x.key, x.pub and the ciphertext ct. Returns the secret's line too.
fn exchange(options: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::empty();
    sandbox.run(&format!("kem keygen -o x.key {options}")).succeeds();
    let line = sandbox.run(&format!("kem encaps --peer x.pub -o ct {options}")).text();
    (sandbox, line)
}

#[test]
fn every_listed_scheme_agrees_in_files_and_in_bare_bytes() {
    let list = Sandbox::empty().run("kem list --json").json();
    let table = Sandbox::empty().run("kem list").text();
    for scheme in list.as_array().unwrap() {
        let name = scheme["name"].as_str().unwrap();
        assert!(table.lines().any(|line| line.split(' ').next() == Some(name)));
        let (sandbox, line) = exchange(&format!("--scheme {name}"));
        assert_eq!(sandbox.run(DECAPS).text(), line, "{name}");
        assert_eq!(
            (sandbox.mode("x.key"), json!(line.trim().len() / 2)),
            (0o600, scheme["shared_secret_bytes"].clone())
        );
        for (file, kind) in [("x.key", "secret-key"), ("x.pub", "public-key"), ("ct", "ciphertext")] {
            let expected = json!({"type": format!("swoosh-kem-{kind}"), "scheme": name, "release": scheme["release"]});
            assert_eq!(sandbox.run(&format!("inspect --json {file}")).json(), expected);
        }

        let (sandbox, line) = exchange(&format!("--raw --scheme {name}"));
        assert_eq!(sandbox.run(&format!("{DECAPS} --raw --scheme {name}")).text(), line, "{name}");
        for (file, size) in [("x.key", "secret_key_bytes"), ("x.pub", "public_key_bytes"), ("ct", "ciphertext_bytes")] {
            assert_eq!(sandbox.read(file).len(), scheme[size], "{name}");
        }
    }
}

#[test]
fn stored_files_still_open() {
    let sandbox = Sandbox::empty();
    for (name, file) in [("x.key", "secret-key-v1.pem"), ("x.pub", "public-key-v1.pem"), ("ct", "ciphertext-v1.cbor")] {
        sandbox.write(name, sample(&format!("kem-{file}")));
    }
    assert_eq!(sandbox.run(DECAPS).text(), "630015917dd939c590050f9db1bacb00f98fee61167e930c1d0dd4cfcc8d387f\n");
    assert_eq!(sandbox.run("kem encaps --peer x.pub -o ct").text(), sandbox.run(DECAPS).text());

    // Every stored file names one of these.
    let list = sandbox.run("kem list --json").json();
    let offers =
        |name: &str, release| list.as_array().unwrap().iter().any(|it| it["name"] == name && it["release"] == release);
    for (names, release) in [
        ("ml-kem-512 ml-kem-768 ml-kem-1024", "fips-203"),
        ("smaug-t128 smaug-t192 smaug-t256 timer", "1.2.0"),
        ("frodokem-640-aes frodokem-976-aes frodokem-1344-aes", "iso-18033-2"),
        ("frodokem-640-shake frodokem-976-shake frodokem-1344-shake", "iso-18033-2"),
        ("sntrup653 sntrup761 sntrup857 sntrup953 sntrup1013 sntrup1277", "round-3"),
    ] {
        assert!(names.split(' ').all(|name| offers(name, release)), "{names}");
    }
}

#[test]
fn bare_bytes_suit_another_implementation() {
    let (sandbox, line) = exchange("--raw --scheme ML-KEM-768");
    let key = DecapsulationKey::new(&ML_KEM_768, &sandbox.read("x.key")).unwrap();
    assert_eq!(hex_line(key.decapsulate(sandbox.read("ct").as_slice().into()).unwrap().as_ref()), line);
    sandbox.refuses(DECAPS, 3, "x.key");
    sandbox.refuses(&format!("{DECAPS} --raw"), 2, "--scheme");
    sandbox.refuses(&format!("{DECAPS} --raw --scheme ml-kem-512"), 3, "has 1632 bytes, not 2400");
    sandbox.refuses("kem encaps --peer x.pub -o ct --raw --scheme ml-kem-768 --armor", 2, "--armor");
}

#[test]
fn text_files_work_as_people_save_them_and_through_pipes() {
    let (sandbox, line) = exchange("--armor --scheme smaug-t128");
    let [key, ciphertext] = ["x.key", "ct"].map(|name| as_people_save(&String::from_utf8(sandbox.read(name)).unwrap()));
    for (key, ciphertext) in key.into_iter().zip(ciphertext) {
        sandbox.write("x.key", key);
        sandbox.write("ct", ciphertext);
        assert_eq!(sandbox.run(DECAPS).text(), line);
    }
    let pipe = "swoosh kem encaps --peer <(cat x.pub) -o - --format raw --secret-output sent \
        | SWOOSH_KEY_FILE=x.key swoosh kem decaps - --format raw -o received";
    sandbox.shell(pipe).succeeds();
    assert_eq!(sandbox.read("sent"), sandbox.read("received"));
    assert_eq!((sandbox.read("sent").len(), sandbox.mode("sent"), sandbox.mode("received")), (32, 0o600, 0o600));
}

#[test]
fn broken_schemes_are_refused_with_the_reason() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("kem keygen -o x.key --scheme sidh", 2, "broken in 2022");
    sandbox.refuses("kem keygen -o x.key --scheme classic-mceliece", 2, "below NIST category 1");
    sandbox.refuses("kem keygen -o x.key --scheme rot13", 2, "swoosh kem list");
}

#[test]
fn a_wrong_file_is_named() {
    let (sandbox, line) = exchange("--scheme smaug-t128");
    sandbox.shell("swoosh keygen bob --sides left; swoosh kem keygen --scheme timer -o y.key; head -c 99 ct > short; echo hi > text").succeeds();
    sandbox.refuses("kem encaps --peer x.key -o out", 3, "secret key, where a public key");
    sandbox.refuses("kem encaps --peer bob.pub -o out", 3, "a Swoosh public key, where a KEM public key");
    sandbox.refuses("kem encaps --peer x.pub -o out --scheme timer", 3, "is of smaug-t128, not of timer");
    sandbox.refuses("derive --key bob.key --peer x.pub", 3, "a KEM public key, where a Swoosh key");
    sandbox.refuses("kem decaps --key y.key ct", 3, "the key is of timer");
    sandbox.refuses("kem decaps --key x.key short", 3, "cut short");
    sandbox.refuses("kem decaps --key x.key text", 3, "--raw --scheme");
    sandbox.refuses("kem decaps --key x.key /dev/null", 3, "empty");
    sandbox.refuses("kem decaps --key x.key /dev/zero", 3, "limit");
    sandbox.refuses("kem decaps --key /dev/zero ct --raw --scheme timer", 3, "limit");
    sandbox.refuses("kem decaps --key x.key missing", 1, "missing");

    let mut altered = sandbox.read("ct");
    *altered.last_mut().unwrap() ^= 1;
    sandbox.write("ct", altered);
    assert_ne!(sandbox.run(DECAPS).text(), line);
}

#[test]
fn no_key_is_lost_and_no_secret_goes_to_the_peer() {
    let (sandbox, _) = exchange("--scheme ml-kem-512");
    sandbox.refuses("kem keygen --scheme timer -o x.key", 2, "exists");
    sandbox.refuses("kem keygen --scheme timer -o - --armor", 2, "must name a file");
    sandbox.refuses("kem encaps --peer x.pub -o x.key", 2, "holds a key");
    sandbox.refuses("kem encaps --peer x.pub -o x.pub --force", 2, "also an input");
    sandbox.refuses(&format!("{DECAPS} -o x.pub"), 2, "holds a key");
    sandbox.refuses("kem encaps --peer x.pub -o - --armor", 2, "both the secret");
    sandbox.refuses("kem encaps --peer x.pub -o out --secret-output ./out", 2, "both the secret");
    sandbox.refuses("kem encaps --peer x.pub -o out --secret-output ct", 2, "exists");
    sandbox.refuses("kem encaps --peer x.pub -o /dev/full", 1, "/dev/full");
    sandbox.shell("swoosh kem encaps --peer x.pub -o out > out").fails(2, "both the secret");

    let pasted = "swoosh kem keygen --scheme timer -o t.key --armor; swoosh kem decaps --key \"$(cat t.key)\" ct";
    assert!(!sandbox.shell(pasted).fails(2, "a secret was given").stderr.contains("BEGIN"));
    for secret in ["$(grep -v - t.key)", &"5a".repeat(64)] {
        let message =
            sandbox.shell(&format!("swoosh kem decaps --key \"{secret}\" ct")).fails(2, "a secret was given").stderr;
        assert!(!message.contains("2dn3") && !message.contains("5a5a"));
    }
}
