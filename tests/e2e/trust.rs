//! Which of a registry's keys the client accepts, as the log goes on.

use swoosh_registry::log::{Action, Authority};

use crate::harness::{ALICE, BOB, NEXT_ALICE, NEXT_BOB, Party, SAVED_REGISTRY, shared_line};
use crate::liar::{BY_NAME, Liar};

#[test]
fn a_signed_rotation_is_followed() {
    let (liar, sandbox) = Liar::with_members();
    assert_eq!(sandbox.run(BY_NAME).text(), shared_line());
    liar.rotate(&BOB, &NEXT_BOB, liar.registry.identity());
    // `sync` gets the signature too, so the registry need not be there when the key is first used.
    sandbox.run("sync").succeeds();
    liar.go_down();
    assert_eq!(sandbox.run(&format!("{BY_NAME} --max-stale 1h")).text(), ALICE.line_with(&NEXT_BOB));
}

#[test]
fn any_other_replacement_needs_its_fingerprint_once() {
    let pinned = |party: &Party| format!("{BY_NAME} --fingerprint {}", party.public.fingerprint());
    let expected = ALICE.line_with(&NEXT_BOB);
    for (action, authority) in [(Action::Replace, Authority::Invite), (Action::Rotate, Authority::Admin)] {
        let (liar, sandbox) = Liar::with_members();
        sandbox.run(BY_NAME).succeeds();
        liar.append(action, &NEXT_BOB, authority);
        for command in [BY_NAME, "fetch bob", "sync", BY_NAME] {
            sandbox.refuses(command, 3, "--fingerprint");
        }
        sandbox.refuses(&pinned(&BOB), 3, "has the fingerprint");
        assert_eq!(sandbox.run(&pinned(&NEXT_BOB)).text(), expected);
        assert_eq!(sandbox.run(BY_NAME).text(), expected);
        // Whoever never used the old key has nothing to confirm.
        assert_eq!(liar.new_home().run(BY_NAME).text(), expected);
    }
}

#[test]
fn a_change_to_ones_own_id_is_noticed() {
    let (liar, sandbox) = Liar::with_members();
    sandbox.run(BY_NAME).succeeds();
    liar.append(Action::Replace, &NEXT_ALICE, Authority::Invite);
    for command in [BY_NAME, "sync", "sync --log-only"] {
        sandbox.refuses(command, 3, "is not your key");
    }
    for command in ["list", "fetch bob"] {
        assert!(sandbox.run(command).succeeds().stderr.contains("warning: your own key has changed"));
    }

    // It was Alice herself, on another machine.
    sandbox.add(&NEXT_ALICE);
    sandbox.run("register --key alice.key").succeeds();
    sandbox.run("sync").succeeds();

    liar.revoke(&NEXT_ALICE);
    sandbox.refuses(BY_NAME, 5, "of alice is revoked");
    sandbox.refuses("sync", 5, "your own key has changed");
}

#[test]
fn a_revocation_outlives_the_registrys_identity() {
    let (old, sandbox) = Liar::with_members();
    old.revoke(&BOB);
    sandbox.run("sync").succeeds();
    sandbox.refuses("sync bob", 5, "revoked");

    let new = Liar::start([2; 32]);
    new.register(&ALICE);
    new.register(&BOB);
    sandbox.write(SAVED_REGISTRY, new.registry.to_toml());
    sandbox.refuses(&format!("{BY_NAME} --fingerprint {}", BOB.public.fingerprint()), 5, "revoked");
    assert_eq!(sandbox.run("list --json").json()[1]["state"], "revoked");
    assert_eq!(new.new_home().run(BY_NAME).text(), shared_line());
}
