//! `session offer`, `start`, `accept` and `withdraw`.

use std::fs;

use crate::daemon::Daemon;
use crate::harness::{ALICE, BOB, CAROL, NEXT_ALICE, NEXT_BOB, STATE, Sandbox, as_people_save, sample};
use crate::tools::have;

const ACCEPT: &str = "session accept --key bob.key";
const BOTH: &str = "session accept --key bob.key --peer alice.pub carol.pub alice.hello carol.hello";

/// Gives Bob an offer, and a hello from Alice and from Carol. It also returns the lines that he must get.
fn batch() -> (Sandbox, [String; 2]) {
    let sandbox = Sandbox::at_home();
    sandbox.add(&CAROL);
    sandbox.run("session offer --key bob.key -o offer").succeeds();
    let lines = ["alice", "carol"].map(|id| start(&sandbox, id, "--peer bob.pub"));
    (sandbox, lines)
}

fn start(sandbox: &Sandbox, id: &str, options: &str) -> String {
    format!(
        "{id} {}",
        sandbox.run(&format!("session start --key {id}.key --offer offer -o {id}.hello {options}")).text()
    )
}

fn prekeys(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(format!("{STATE}/prekeys"))).unwrap();
    entries.map(|entry| format!("{STATE}/prekeys/{}", entry.unwrap().file_name().display())).collect()
}

/// Flips a bit of the byte that is `from_end` before the end.
fn alter(sandbox: &Sandbox, name: &str, from_end: usize) {
    let mut bytes = sandbox.read(name);
    *bytes.iter_mut().nth_back(from_end).unwrap() ^= 1;
    sandbox.write(name, bytes);
}

#[test]
fn a_batch_is_accepted_once() {
    let (sandbox, lines) = batch();
    assert_eq!(sandbox.mode(&prekeys(&sandbox)[0]), 0o600);
    let [offer, hello] = ["offer", "alice.hello"].map(|file| sandbox.run(&format!("inspect --json {file}")).json());
    assert_eq!((&offer["id"], &hello["id"], &hello["offer"]), (&"bob".into(), &"alice".into(), &offer["offer"]));

    assert_eq!(sandbox.run(BOTH).text(), lines.concat());
    assert_ne!(lines[0][6..], lines[1][6..]);
    assert_eq!(prekeys(&sandbox), [""; 0]);
    sandbox.refuses(BOTH, 3, "no prekey");
    sandbox.refuses(&format!("{ACCEPT} --peer alice.pub alice.hello"), 3, "no prekey");
}

#[test]
fn peers_and_hellos_may_come_in_any_order_from_pipes_and_as_people_save_them() {
    let sandbox = Sandbox::at_home();
    sandbox.add(&CAROL);
    let spellings = [
        "--peer alice.pub alice.hello",
        "alice.hello --peer carol.pub --peer alice.pub",
        "--peer *.pub -- *.hello",
        "--peer <(cat alice.pub) <(cat alice.hello)",
        "--peer carol.pub <(cat alice.pub) - < alice.hello",
    ];
    for (variant, spelling) in spellings.iter().cycle().enumerate().take(7) {
        let resave =
            |name| sandbox.write(name, &as_people_save(&String::from_utf8(sandbox.read(name)).unwrap())[variant]);
        sandbox.run("session offer --key bob.key -o offer --armor").succeeds();
        resave("offer");
        let line = start(&sandbox, "alice", "--peer bob.pub --armor --format base64");
        resave("alice.hello");
        sandbox.shell(&format!("swoosh {ACCEPT} -o keys --force --format base64 {spelling}")).succeeds();
        assert_eq!((sandbox.read("keys"), sandbox.mode("keys")), (line.into(), 0o600));
    }
}

#[test]
fn every_block_of_a_text_counts() {
    let (sandbox, _) = batch();
    let lines = ["alice", "carol"].map(|id| start(&sandbox, id, "--peer bob.pub --armor"));
    let mail = "(echo Hi; swoosh pubkey --key carol.key --armor; cat alice.hello; echo Bye; cat carol.hello) > mail";
    sandbox.shell(mail).succeeds();
    assert_eq!(sandbox.run(&format!("{ACCEPT} --peer alice.pub mail")).text(), lines.concat());
}

#[test]
fn keys_that_cannot_be_written_are_reported_lost() {
    batch().0.refuses(&format!("{BOTH} -o /dev/full"), 1, "the offer is spent");
}

#[test]
fn an_altered_tag_voids_the_batch_spends_the_offer_and_names_no_hello() {
    let messages = ["alice.hello", "carol.hello"].map(|name| {
        let (sandbox, _) = batch();
        alter(&sandbox, name, 0);
        let message = sandbox.refuses(&format!("{BOTH} -o keys"), 3, "the batch is refused").stderr;
        alter(&sandbox, name, 0);
        sandbox.refuses(BOTH, 3, "no prekey");
        message
    });
    assert_eq!(messages[0], messages[1]);
}

#[test]
fn a_bad_signature_voids_its_own_hello_only() {
    let (sandbox, [_, carol]) = batch();
    alter(&sandbox, "alice.hello", 3000);
    assert_eq!(sandbox.run(BOTH).fails(3, "not signed by alice").stdout, carol.as_bytes());
    sandbox.refuses(BOTH, 3, "no prekey");
}

#[test]
fn a_mistake_leaves_the_offer_unspent() {
    let (sandbox, lines) = batch();
    sandbox.write("impostor.key", NEXT_ALICE.secret.to_cbor());
    start(&sandbox, "impostor", "--peer bob.pub");
    let other = "swoosh session offer --key bob.key -o other; head -c 5000 carol.hello > short
        swoosh session start --key carol.key --peer bob.pub --offer other -o other.hello";
    sandbox.shell(other).succeeds();

    let with_alice = |words: &str| format!("{ACCEPT} --peer alice.pub alice.hello {words}");
    sandbox.refuses(&format!("{ACCEPT} --peer alice.pub impostor.hello"), 3, "not among the peers");
    sandbox.refuses(&with_alice("carol.hello"), 3, "of carol, which is not among the peers");
    sandbox.refuses(&with_alice("alice.hello"), 3, "alice.hello, alice.hello: the batch has two hellos");
    sandbox.refuses(&with_alice("carol.pub other.hello"), 3, "other.hello: the hellos are not all for one offer");
    sandbox.refuses(&with_alice("short"), 3, "cut short; no offer is spent");
    sandbox.refuses(&with_alice("carol.key"), 3, "a secret key, where a public key");
    sandbox.refuses(&with_alice("offer"), 3, "a session offer, where a session hello");
    sandbox.refuses(&with_alice("missing"), 1, "missing");
    sandbox.refuses(&with_alice("-o no/keys"), 1, "no/keys");
    sandbox.refuses(&with_alice("-o short"), 2, "exists");
    sandbox.refuses(&with_alice("--format raw"), 2, "raw");
    sandbox.refuses(&with_alice(&format!("--fingerprint {}", BOB.public.fingerprint())), 3, "fingerprint");
    sandbox.refuses(&format!("{ACCEPT} --peer alice.pub carol.pub"), 2, "no hello");
    sandbox.refuses("session accept --key carol.key --peer alice.pub alice.hello", 3, "made with the key");
    assert_eq!(sandbox.run(BOTH).text(), lines.concat());
}

#[test]
fn only_the_peers_own_offer_is_answered() {
    let (sandbox, _) = batch();
    let start = |rest: &str| format!("session start --key alice.key -o out {rest}");
    sandbox.refuses(&start("--peer carol.pub --offer offer"), 3, "of bob, which is not the peer's");
    sandbox.refuses(&start("--peer alice.pub --offer offer"), 3, "same id");
    sandbox.refuses(&start("--peer bob.pub --offer bob.pub"), 3, "where a session offer");
    sandbox.refuses(&start(&format!("--peer bob.pub --offer {}", prekeys(&sandbox)[0])), 3, "never copy it");
    alter(&sandbox, "offer", 0);
    sandbox.refuses(&start("--peer bob.pub --offer offer"), 3, "signature does not verify");
}

#[test]
fn no_prekey_outlives_a_withdrawn_or_unwritten_offer() {
    let (sandbox, _) = batch();
    sandbox.run("session withdraw offer").succeeds();
    sandbox.refuses("session withdraw offer", 3, "no prekey");
    sandbox.refuses(BOTH, 3, "no prekey");
    sandbox.refuses("session offer --key bob.key -o /dev/full", 1, "/dev/full");
    assert_eq!(prekeys(&sandbox), [""; 0]);
    // The second offer takes the place of the first one's file.
    sandbox.shell("for _ in 1 2; do swoosh session offer --key bob.key -o offer; done").succeeds();
    assert!(sandbox.run("session withdraw --all").succeeds().stderr.contains("destroyed: 2"));
    assert_eq!(prekeys(&sandbox), [""; 0]);

    // Only the receiver needs a state directory.
    let homeless = Sandbox::with_keys();
    homeless.refuses("session offer --key bob.key -o offer", 1, "XDG_STATE_HOME");
    homeless.shell("XDG_STATE_HOME=$PWD/bob.pub swoosh session offer --key bob.key -o offer").fails(1, "bob.pub");
    assert!(!homeless.path("offer").exists());
    homeless.write("offer", sandbox.read("offer"));
    start(&homeless, "alice", "--peer bob.pub");
}

#[test]
fn of_racing_processes_one_gets_the_keys() {
    let (sandbox, lines) = batch();
    let racers: Vec<_> = (0..6).map(|_| sandbox.command(BOTH).spawn().unwrap()).collect();
    let printed: Vec<_> = racers.into_iter().flat_map(|racer| racer.wait_with_output().unwrap().stdout).collect();
    assert_eq!(printed, lines.concat().as_bytes());
}

#[test]
fn the_prekey_is_gone_from_the_disk_before_a_key_is_shown() {
    if !have(&["strace"], "the order of destroying a prekey") {
        return;
    }
    let (sandbox, _) = batch();
    sandbox
        .shell(&format!("strace -y -o calls -e trace=write,pwrite64,fsync,unlink,unlinkat swoosh {BOTH}"))
        .succeeds();
    let calls = String::from_utf8(sandbox.read("calls")).unwrap();
    let steps = calls.lines().filter(|line| line.contains("prekeys") || line.contains("\"alice "));
    let steps: Vec<_> = steps.map(|line| line.split('(').next().unwrap().trim_end_matches("at")).collect();
    assert_eq!(steps, ["pwrite64", "fsync", "unlink", "fsync", "write"], "{calls}");
}

#[test]
fn stored_files_still_open() {
    let sandbox = Sandbox::at_home();
    sandbox.write("offer", sample("session-offer-v1.cbor"));
    sandbox.write("stored.hello", sample("session-hello-v1.cbor"));
    let offer = sandbox.run("inspect --json offer").json()["offer"].as_str().unwrap().to_owned();
    sandbox.write(&format!("{STATE}/prekeys/{offer}.prekey"), sample("session-prekey-v1.cbor"));
    sandbox.add(&CAROL);
    let carol = start(&sandbox, "carol", "--peer bob.pub");
    let lines = sandbox.run(&format!("{ACCEPT} --peer alice.pub carol.pub stored.hello carol.hello")).text();
    assert_eq!(lines, format!("alice 64dbc882e56996230fa81651c6126fd8e45dc1a77e3cf281225ff8aa8385a9e5\n{carol}"));
}

#[test]
fn among_members_only_current_keys_count() {
    let daemon = Daemon::start();
    let sandbox = Sandbox::at_home();
    sandbox.add(&CAROL);
    daemon.write_invites(&sandbox.path(""), &["alice", "bob", "carol"]);
    for id in ["alice", "bob", "carol"] {
        sandbox.run(&format!("register --key {id}.key --invite {id}.invite")).succeeds();
    }
    let round = || {
        sandbox.run("session offer --key bob.key -o offer").succeeds();
        ["alice", "carol"].map(|id| start(&sandbox, id, "--peer-id bob"))
    };
    let both = format!("{ACCEPT} --peer-id alice carol alice.hello carol.hello");
    let lines = round();
    sandbox.refuses(&both.replace("alice.hello", "alice.helo"), 4, "alice.helo");
    assert_eq!(sandbox.run(&both).text(), lines.concat());

    let [_, carol] = round();
    sandbox.write("next-alice.key", NEXT_ALICE.secret.to_cbor());
    sandbox.run("rotate --key alice.key --new-key next-alice.key").succeeds();
    sandbox.refuses(&both, 3, &format!("{} of alice, which is not the peer's", ALICE.public.fingerprint()));
    sandbox.run("revoke --key next-alice.key").succeeds();
    sandbox.refuses(&format!("{both} --peer alice.pub"), 5, "revoked");
    assert_eq!(sandbox.run(&format!("{ACCEPT} --peer-id alice --peer-id Carol carol.hello")).text(), carol);

    sandbox.write("next-bob.key", NEXT_BOB.secret.to_cbor());
    sandbox.run("rotate --key bob.key --new-key next-bob.key").succeeds();
    sandbox.refuses("session start --key carol.key --peer-id bob --offer offer -o out", 3, "while that key is current");
}
