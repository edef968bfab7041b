//! What the client makes of a registry that lies.

use std::time::Duration;

use swoosh_registry::log::{Action, Authority};
use swoosh_registry::wire::LogPage;
use swoosh_registry::{Hash, Registry};

use crate::harness::{ALICE, BOB, CAROL, NEXT_BOB, SAVED_REGISTRY, shared_line};
use crate::liar::{BY_NAME, LOG_SEED, Liar, Reply, entry};

#[test]
fn a_swapped_key_is_a_lie_and_a_withheld_one_an_outage() {
    let (liar, sandbox) = Liar::with_members();
    for other in [&NEXT_BOB, &CAROL] {
        liar.lie_about_key(&BOB, Reply::Whole(200, other.public.to_cbor()));
        sandbox.refuses(&format!("{BY_NAME} -o out"), 7, "did not serve the key");
    }
    for reply in [Reply::Whole(200, b"<html>".to_vec()), Reply::refusal(404, "no key has that fingerprint")] {
        liar.lie_about_key(&BOB, reply);
        sandbox.refuses(&format!("{BY_NAME} -o out"), 6, "the key of bob: the registry is not available");
    }
    liar.stop_lying();
    assert_eq!(sandbox.run(BY_NAME).text(), shared_line());
}

#[test]
fn a_key_with_a_bad_proof_is_refused_and_not_kept() {
    let (liar, sandbox) = Liar::with_members();
    liar.register(&CAROL);
    let mut file = BOB.public.to_cbor();
    *file.iter_mut().nth_back(1000).unwrap() ^= 1;
    liar.lie_about_key(&BOB, Reply::Whole(200, file));
    for command in [BY_NAME, "fetch bob -o out", "sync"] {
        sandbox.refuses(command, 3, "the key of bob: the key's proof does not verify");
    }

    // The bad peer did not stop `sync` from getting the one after it.
    liar.go_down();
    assert_eq!(sandbox.run("fetch carol --max-stale 1h").succeeds().stdout, CAROL.public.to_cbor());
    sandbox.refuses("fetch bob --max-stale 1h", 6, "lacks this key");
}

#[test]
fn a_revocation_cannot_be_left_out_of_a_page() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    liar.revoke(&BOB);
    for entries in [vec![], vec![entry(Action::Register, &CAROL, Authority::Invite)]] {
        liar.lie("/v1/log", Reply::json(serde_json::to_vec(&LogPage::new(2, entries))));
        sandbox.refuses(BY_NAME, 7, "changed or hidden");
    }
    liar.stop_lying();
    sandbox.refuses(BY_NAME, 5, "revoked");
    sandbox.refuses("fetch carol", 4, "no id carol");
}

#[test]
fn a_log_that_shrank_or_forked_is_caught_whatever_max_stale_says() {
    let (liar, sandbox) = Liar::with_members();
    liar.revoke(&BOB);
    sandbox.refuses(BY_NAME, 5, "revoked");
    let lenient = format!("{BY_NAME} --max-stale 1h");
    liar.roll_back(2);
    sandbox.refuses(&lenient, 7, "had 3 entries and now has 2");
    // Another log of the same length, and then a longer one.
    liar.register(&CAROL);
    sandbox.refuses(&lenient, 7, "forked");
    liar.revoke(&ALICE);
    for command in [&lenient, "sync", "list", "fetch bob"] {
        sandbox.refuses(command, 7, "forked");
    }
    liar.go_down();
    sandbox.refuses(&lenient, 5, "revoked");
}

#[test]
fn a_replayed_head_is_caught() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    let nonce = liar.requests()[0].rsplit('=').next().unwrap().parse().unwrap();
    let head = liar.story().log.head();
    let recorded = liar.story().signer.sign(head, nonce).unwrap();
    liar.revoke(&BOB);
    liar.lie("/v1/checkpoint", Reply::json(serde_json::to_vec(&recorded)));
    sandbox.refuses(BY_NAME, 7, "forged or replayed");
}

#[test]
fn a_wrong_ca_or_log_key_is_refused() {
    let (liar, sandbox) = Liar::with_members();
    let right = &liar.registry;
    let wrong = &Liar::start([2; 32]).registry;
    sandbox.write(SAVED_REGISTRY, Registry::new(right.url(), wrong.ca(), right.log_key().clone()).unwrap().to_toml());
    sandbox.refuses(BY_NAME, 3, "TLS certificate");
    assert!(liar.requests().is_empty());
    sandbox.write(SAVED_REGISTRY, Registry::new(right.url(), right.ca(), wrong.log_key().clone()).unwrap().to_toml());
    sandbox.refuses(BY_NAME, 7, "not signed by this registry");
}

#[test]
fn an_entry_that_breaks_the_rules_is_caught() {
    let (liar, sandbox) = Liar::with_members();
    liar.story().later_leaves.push(entry(Action::Register, &NEXT_BOB, Authority::Invite).to_bytes());
    sandbox.refuses(BY_NAME, 7, "entry 2 of the log breaks its rules");
}

#[test]
fn endless_and_oversized_replies_are_cut_off() {
    let (liar, sandbox) = Liar::with_members();
    for route in ["/v1/checkpoint", "/v1/log", "/v1/fingerprints"] {
        liar.lie(route, Reply::Endless(1 << 16, Duration::ZERO));
        sandbox.refuses(BY_NAME, 6, "larger than");
    }
    liar.lie("/", Reply::Whole(200, vec![b' '; 5 << 20]));
    sandbox.refuses(BY_NAME, 6, "larger than");
    liar.lie("/", Reply::Raw(format!("HTTP/1.1 200 OK\r\nPadding: {}", "x".repeat(100_000)).into()));
    sandbox.refuses(BY_NAME, 6, "larger than");
    for reply in [Reply::Endless(1, Duration::from_millis(20)), Reply::Raw(Vec::new())] {
        liar.lie("/", reply);
        sandbox.refuses(&format!("{BY_NAME} --timeout 300ms"), 6, "timeout");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let (liar, sandbox) = Liar::with_members();
    liar.lie("/v1", Reply::Raw(b"HTTP/1.1 302 Found\r\nLocation: /moved\r\nContent-Length: 0\r\n\r\n".to_vec()));
    sandbox.refuses(BY_NAME, 6, "302");
    assert_eq!(liar.requests().len(), 1);
}

#[test]
fn a_change_that_is_acknowledged_but_not_logged_is_caught() {
    let liar = Liar::start(LOG_SEED);
    let sandbox = liar.new_home();
    liar.register(&BOB);
    sandbox.write("next.key", NEXT_BOB.secret.to_cbor());
    liar.lie("/v1/keys/", Reply::Whole(200, Vec::new()));
    for command in ["register --key alice.key", "rotate --key bob.key --new-key next.key", "revoke --key bob.key"] {
        sandbox.refuses(command, 7, "not in its log");
    }
}

#[test]
fn a_rotation_needs_the_old_keys_signature_for_this_registry() {
    for (signer, identity) in [(&NEXT_BOB, None), (&ALICE, None), (&BOB, Some(Hash::default()))] {
        let (liar, sandbox) = Liar::with_members();
        sandbox.run(BY_NAME).succeeds();
        liar.rotate(signer, &NEXT_BOB, identity.unwrap_or(liar.registry.identity()));
        sandbox.refuses(BY_NAME, 3, "without a signature");
    }
}

#[test]
fn a_servers_text_cannot_steer_a_terminal_or_forge_a_line() {
    let (liar, sandbox) = Liar::with_members();
    for http in [400, 429, 500] {
        liar.lie("/", Reply::refusal(http, "a\x1b[2J\r\u{202e}\nforged"));
        let message = sandbox.refuses("list", 6, "forged").stderr;
        assert!(!message.contains(['\x1b', '\r', '\u{202e}']) && !message.contains("\nforged"), "{message:?}");
    }
}
