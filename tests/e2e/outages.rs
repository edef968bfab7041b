//! Whatever keeps a signed head from the client is an outage, and no wait is without end.

use std::fs::File;
use std::thread::sleep;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use swoosh_registry::Registry;
use swoosh_registry::log::{Action, Authority, Entry};

use crate::harness::{BOB, CAROL, Outcome, Run, STATE, shared_line};
use crate::liar::{BY_NAME, LOG_SEED, Liar, Reply};

const USING_A_COPY: &str = "using a copy";

#[test]
fn any_answer_but_a_signed_one_is_an_outage() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    liar.register(&CAROL);
    let page = b"<html>Sign in</html>".to_vec();
    for route in ["/v1/checkpoint", "/v1/log"] {
        for (reply, cause) in [
            (Reply::Whole(200, page.clone()), "web page"),
            (Reply::Whole(403, page.clone()), "403 Forbidden, from a proxy"),
            (Reply::Whole(200, b"{}".to_vec()), "does not follow"),
            (Reply::refusal(404, "there is no such route"), "no such route"),
            (Reply::Raw(b"220 mail service\r\n\r\n".to_vec()), "not HTTP"),
        ] {
            liar.lie(route, reply);
            assert!(!sandbox.refuses(BY_NAME, 6, cause).stderr.contains("invite"));
            let outcome = sandbox.run(&format!("{BY_NAME} --max-stale 1h"));
            assert!(outcome.stderr.contains(cause) && outcome.stderr.contains(USING_A_COPY), "{}", outcome.stderr);
            assert_eq!(outcome.text(), shared_line());
        }
    }
}

#[test]
fn a_bad_certificate_is_an_outage_that_keeps_its_status() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    let right = &liar.registry;
    let stranger = Liar::start(LOG_SEED);
    let by_name = right.url().replace("127.0.0.1", "localhost");
    for (url, cause) in [(stranger.registry.url(), "not signed by the trusted CA"), (&by_name, "is not for localhost")]
    {
        sandbox.write("moved.toml", Registry::new(url, right.ca(), right.log_key().clone()).unwrap().to_toml());
        let command = format!("{BY_NAME} --registry moved.toml");
        sandbox.refuses(&command, 3, cause);
        sandbox.refuses(&format!("{command} --max-stale 1ms"), 3, "too old");
        assert_eq!(sandbox.run(&format!("{command} --max-stale 1h")).text(), shared_line());
    }
}

#[test]
fn a_clock_that_is_a_little_behind_keeps_the_copy() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run("list").succeeds();
    liar.go_down();
    let confirm_in = |minutes| {
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap() + Duration::from_mins(minutes);
        // As the first release wrote it.
        sandbox.write(&format!("{STATE}/{}.lock", liar.registry.identity()), format!("{:020}\n", time.as_millis()));
    };
    confirm_in(10);
    assert!(sandbox.run("list --max-stale 1h").succeeds().stderr.contains(USING_A_COPY));
    sandbox.refuses("list", 6, "not available");
    confirm_in(120);
    sandbox.refuses("list --max-stale 1d", 6, "clock was set back");
}

#[test]
fn a_sync_that_hangs_in_a_request_holds_nobody_up() {
    let (liar, sandbox) = Liar::with_members();
    liar.lie("/v1/log", Reply::Raw(Vec::new()));
    let mut hanging = sandbox.command("sync --timeout 1h").spawn().unwrap();
    while !liar.requests().iter().any(|route| route.starts_with("/v1/log")) {
        assert!(hanging.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(5));
    }
    liar.stop_lying();
    let outcome = sandbox.run(BY_NAME);
    hanging.kill().unwrap();
    hanging.wait().unwrap();
    assert_eq!(outcome.text(), shared_line());
}

#[test]
fn the_timeout_ends_the_wait_for_a_locked_state() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run("list").succeeds();
    // As a suspended process of the first release would hold it.
    let time_file = File::open(sandbox.path(format!("{STATE}/{}.lock", liar.registry.identity()))).unwrap();
    time_file.lock().unwrap();
    let other = rusqlite::Connection::open(sandbox.path(format!("{STATE}/state.sqlite"))).unwrap();

    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    sandbox.run("list").succeeds();
    liar.register(&CAROL);
    sandbox.run("list --timeout 2s").fails(6, "kept the local state locked");
    assert!(sandbox.run("list --timeout 2s --max-stale 1h").succeeds().stderr.contains(USING_A_COPY));

    other.execute_batch("ROLLBACK; BEGIN EXCLUSIVE").unwrap();
    sandbox.run("list --timeout 100ms").fails(6, "kept the local state locked");
    liar.lie("/v1/keys/bob/revoke", Reply::Whole(200, Vec::new()));
    liar.revoke(&BOB);
    sandbox.run("revoke --key bob.key --timeout 2s").succeeds();
}

#[test]
fn a_batch_stops_asking_after_its_first_timeout() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    for number in 0..5 {
        let id = format!("anna{number}").parse().unwrap();
        liar.story().log.append(Entry::new(0, Action::Register, id, [number; 32].into(), Authority::Open)).unwrap();
    }
    liar.lie("/v1/fingerprints", Reply::Raw(Vec::new()));
    liar.requests();
    let mut command = sandbox.command("derive --key alice.key --all --json --timeout 2s");
    let Outcome { stdout, .. } = command.env("RAYON_NUM_THREADS", "1").outcome().fails(6, "5 of 6 failed");
    assert!(String::from_utf8(stdout).unwrap().contains(shared_line().trim()));
    assert_eq!(liar.requests().iter().filter(|route| route.starts_with("/v1/fingerprints")).count(), 1);
}

#[test]
fn a_capital_m_is_said_to_mean_months() {
    let (_liar, sandbox) = Liar::with_members();
    for option in ["--max-stale 30M", "--timeout 1M5s"] {
        let message = sandbox.run(&format!("list {option}")).succeeds().stderr;
        assert_eq!(message.matches("M means months").count(), 1, "{message}");
    }
    for option in ["--max-stale 30m", "--max-stale 30months"] {
        assert_eq!(sandbox.run(&format!("list {option}")).succeeds().stderr, "");
    }
}
