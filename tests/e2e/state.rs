//! The client's local copy: what it saves in requests, who may share it, and doing without it.

use std::fs;

use swoosh_core::Fingerprint;
use swoosh_registry::log::{Action, Authority, Entry};
use swoosh_registry::wire::PAGE_LEN;

use crate::harness::{ALICE, BOB, CAROL, NEXT_BOB, Outcome, Run, STATE, Sandbox, shared_line};
use crate::liar::{BY_NAME, Liar, key_route};

const FORGETFUL: &str = "rollback of the registry could go unnoticed";

/// Returns the requests since the last call, but for the one for a fresh head, which must have come first.
fn requests_after_the_head(liar: &Liar) -> Vec<String> {
    let mut requests = liar.requests();
    assert!(requests.remove(0).starts_with("/v1/checkpoint?"));
    requests
}

/// Registers an id whose key nobody is going to ask for.
fn add_stranger(liar: &Liar, number: u64) {
    let id = format!("stranger{number}").parse().unwrap();
    let entry = Entry::new(0, Action::Register, id, Fingerprint::from([0; 32]), Authority::Open);
    liar.story().log.append(entry).unwrap();
}

#[test]
fn a_known_peer_costs_one_request() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    assert_eq!(requests_after_the_head(&liar), ["/v1/log?start=0&count=2".into(), key_route(&BOB)]);
    let outcome = sandbox.run(BY_NAME);
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.text(), shared_line());
    assert!(requests_after_the_head(&liar).is_empty());
    assert_eq!(sandbox.mode(STATE), 0o700);
}

#[test]
fn sync_fetches_only_what_is_new_and_wanted() {
    let (liar, sandbox) = Liar::with_members();
    let sync = |arguments| {
        assert!(!sandbox.run(arguments).succeeds().stderr.contains(['\r', '\x1b']));
        requests_after_the_head(&liar)
    };
    assert_eq!(sync("sync --log-only"), ["/v1/log?start=0&count=2"]);
    assert_eq!(sync("sync BOB bob"), [key_route(&BOB)]);
    assert_eq!(sync("sync"), [key_route(&ALICE)]);
    assert!(sync("sync").is_empty());
    liar.register(&CAROL);
    liar.revoke(&CAROL);
    assert_eq!(sync("sync"), ["/v1/log?start=2&count=2"]);
    sandbox.refuses("sync bob nobody", 4, "1 of 2 failed");
}

#[test]
fn a_log_of_several_pages_is_read_whole() {
    let (liar, sandbox) = Liar::with_members();
    for number in 0..PAGE_LEN {
        add_stranger(&liar, number);
    }
    liar.revoke(&BOB);
    sandbox.refuses(BY_NAME, 5, "revoked");
    assert_eq!(sandbox.run("list").text().lines().count() as u64, PAGE_LEN + 2);
}

#[test]
fn sync_shows_progress_on_a_terminal() {
    let (_liar, sandbox) = Liar::with_members();
    let screen = sandbox.shell("TERM=xterm script --quiet --return --command 'swoosh sync' /dev/null").text();
    assert!(screen.contains("/2 keys"), "{screen:?}");
}

#[test]
fn a_stale_copy_serves_only_within_max_stale() {
    let (liar, sandbox) = Liar::with_members();
    let never_synced = liar.new_home();
    sandbox.run("sync").succeeds();
    assert_eq!(sandbox.run(&format!("{BY_NAME} --max-stale 1h")).succeeds().stderr, "");
    liar.go_down();
    for command in [BY_NAME, "fetch bob", "list"] {
        for limit in ["", "--max-stale 0", "--max-stale 1ms"] {
            sandbox.refuses(&format!("{command} {limit}"), 6, "not available");
        }
        assert!(sandbox.run(&format!("{command} --max-stale 1h")).succeeds().stderr.contains("using a copy"));
    }
    sandbox.refuses("sync", 6, "not available");
    never_synced.refuses("list --max-stale 100years", 6, "not available");
    sandbox.refuses("list --max-stale 12", 2, "--max-stale");
    sandbox.refuses("list --timeout 0", 2, "--timeout");
}

#[test]
fn many_processes_share_one_directory_while_the_log_grows() {
    let (liar, sandbox) = Liar::with_members();
    let spawn = |number| {
        add_stranger(&liar, number);
        sandbox.command(if number % 3 == 2 { "sync alice bob" } else { BY_NAME }).spawn().unwrap()
    };
    let processes: Vec<_> = (0..18).map(spawn).collect();
    let outputs = processes.into_iter().map(|process| Outcome::from(process.wait_with_output().unwrap()));
    let lines: String =
        outputs.inspect(|outcome| assert!(!outcome.stderr.contains("warning"))).map(Outcome::text).collect();
    assert_eq!(lines, shared_line().repeat(12));
    assert_eq!(sandbox.run("list").text().lines().count(), 20);
}

#[test]
fn without_a_home_it_works_and_warns() {
    let (liar, _) = Liar::with_members();
    let sandbox = Sandbox::with_keys();
    sandbox.write("registry.toml", liar.registry.to_toml());
    let before = sandbox.snapshot();
    let mut command = sandbox.command(&format!("{BY_NAME} --registry registry.toml"));
    for outcome in [command.outcome(), command.env("XDG_STATE_HOME", sandbox.path("bob.pub/state")).outcome()] {
        assert!(outcome.stderr.contains(FORGETFUL));
        assert_eq!(outcome.text(), shared_line());
    }
    assert!(before == sandbox.snapshot());
    assert_eq!(command.env("XDG_STATE_HOME", sandbox.path("state")).outcome().succeeds().stderr, "");
    assert!(sandbox.path("state/swoosh/state.sqlite").exists());
}

#[test]
fn a_state_that_cannot_be_written_is_still_read() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    // Permissions do not stop root, but a directory in the place of the lock does.
    let lock = sandbox.path(format!("{STATE}/{}.lock", liar.registry.identity()));
    fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock)).unwrap();
    let saved = sandbox.read(&format!("{STATE}/state.sqlite"));

    liar.register(&CAROL);
    assert_eq!(sandbox.run("derive --key alice.key --peer-id carol").text(), ALICE.line_with(&CAROL));
    liar.requests();
    assert!(sandbox.run(BY_NAME).succeeds().stderr.contains(FORGETFUL));
    assert!(!liar.requests().contains(&key_route(&BOB)));
    liar.roll_back(1);
    sandbox.refuses(BY_NAME, 7, "rolled back");
    assert!(saved == sandbox.read(&format!("{STATE}/state.sqlite")));
}

/// The sample's owner is Alice, who has used Bob's key and has seen Carol's registered and revoked.
#[test]
fn the_sample_of_version_1_is_understood() {
    let (liar, sandbox) = Liar::with_members();
    let sample = crate::harness::sample("state-v1.sqlite");
    sandbox.write(&format!("{STATE}/state.sqlite"), sample);
    sandbox.refuses("list", 7, "had 4 entries");
    liar.register(&CAROL);
    liar.revoke(&CAROL);
    liar.requests();
    sandbox.refuses("fetch carol", 5, "revoked");
    assert!(requests_after_the_head(&liar).is_empty());
    liar.append(Action::Replace, &NEXT_BOB, Authority::Invite);
    sandbox.refuses("fetch bob", 3, "without a signature");
    liar.revoke(&ALICE);
    sandbox.refuses("sync --log-only", 5, "your own key has changed");
}

#[test]
fn the_sample_of_version_1_is_understood_where_it_cannot_be_migrated() {
    let (liar, sandbox) = Liar::with_members();
    let database = format!("{STATE}/state.sqlite");
    let sample = crate::harness::sample("state-v1.sqlite");
    sandbox.write(&database, &sample);
    fs::create_dir(sandbox.path(format!("{STATE}/{}.lock", liar.registry.identity()))).unwrap();
    liar.register(&CAROL);
    liar.revoke(&CAROL);
    liar.append(Action::Replace, &NEXT_BOB, Authority::Invite);
    assert!(sandbox.refuses("fetch bob", 3, "without a signature").stderr.contains(FORGETFUL));
    assert!(sample == sandbox.read(&database));
}
