//! `passwd`.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use crate::harness::{ALICE, Sandbox, shared_line};
use crate::passphrase::{UNLOCKED, sealed_sandbox};
use crate::tools::skip;

#[test]
fn a_passphrase_is_added_changed_and_removed_and_the_form_kept() {
    let sandbox = sealed_sandbox();
    sandbox.write("first", "first");
    for original in [ALICE.secret.to_cbor().to_vec(), ALICE.secret.to_pem().as_bytes().to_vec()] {
        sandbox.write("alice.key", &original);
        sandbox.run("passwd --key alice.key --new-passphrase-file first").succeeds();
        assert_eq!(sandbox.read("alice.key")[..3], original[..3]);
        sandbox.refuses("passwd --key alice.key --passphrase-file word --remove", 3, "passphrase is wrong");
        sandbox.run("passwd --key alice.key --passphrase-file first --new-passphrase-file word").succeeds();
        sandbox.run("passwd --key alice.key --passphrase-file word --remove").succeeds();
        assert_eq!(sandbox.read("alice.key"), original);
    }
    assert!(sandbox.run("passwd --key alice.key --remove").succeeds().stderr.contains("has no passphrase"));
}

#[test]
fn the_link_the_owner_and_the_mode_stay_but_the_world_gets_no_clear_key() {
    let sandbox = sealed_sandbox();
    sandbox.shell("mv alice.key real; ln -s real alice.key; ln real hard; chmod 0444 real").succeeds();
    if chown(sandbox.path("real"), Some(1234), Some(5678)).is_err() {
        skip("keeping another user's ownership", "it takes root");
    }
    let owner = || fs::metadata(sandbox.path("real")).map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    let change = "umask 077; swoosh passwd --key alice.key --passphrase-file word --new-passphrase-file word";
    assert!(sandbox.shell(change).succeeds().stderr.contains("hard links"));
    assert!(sandbox.path("alice.key").is_symlink() && sandbox.read("real") != sandbox.read("hard"));
    assert_eq!((owner(), sandbox.mode("real")), (before, 0o444));
    assert_eq!(sandbox.run(UNLOCKED).text(), shared_line());
    sandbox.run("passwd --key alice.key --passphrase-file word --remove").succeeds();
    assert_eq!((owner(), sandbox.mode("real")), (before, 0o440));
}

#[test]
fn a_failure_leaves_the_file_as_it_was() {
    let sandbox = Sandbox::with_keys();
    sandbox.write("word", "word");
    sandbox.write("both", format!("{}{}", *ALICE.secret.to_pem(), ALICE.public.to_pem()));
    let before = sandbox.snapshot();
    sandbox.refuses("passwd --key both --new-passphrase-file word", 2, "would be lost");
    sandbox.refuses("passwd --key alice.pub --new-passphrase-file word", 3, "public key");
    sandbox.refuses("passwd --key alice.key --new-passphrase-file /dev/null", 2, "empty");
    for key in ["- < alice.key", "<(cat alice.key)"] {
        sandbox.shell(&format!("swoosh passwd --new-passphrase-file word --key {key}")).fails(2, "not a regular file");
    }
    let without_room = "trap '' XFSZ; ulimit -f 0; swoosh passwd --key alice.key --new-passphrase-file word";
    sandbox.shell(without_room).fails(1, "cannot write");
    assert!(before == sandbox.snapshot());
}
