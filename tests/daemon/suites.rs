//! Choosing a registry's suites, and the life of ring keys in either store.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};
use swoosh_core::{KeySpec, Suite};

use crate::cluster::Cluster;
use crate::daemon::Daemon;
use crate::keys::{Key, alice};
use crate::site::Site;
use crate::workdir::Workdir;

const MISMATCH: &str = "cannot derive with this key";

/// The keys of Alice and Bob in each degree.
static SMALL: LazyLock<[Key; 2]> = LazyLock::new(|| pair(Suite::Ring8kX25519));
static LARGE: LazyLock<[Key; 2]> = LazyLock::new(|| pair(Suite::Ring16k));

fn pair(suite: Suite) -> [Key; 2] {
    ["alice", "bob"].map(|id| Key::new(KeySpec::new(id.parse().unwrap()).with_suite(suite), 1))
}

fn suites(site: &Site) -> Value {
    serde_json::from_slice(&site.http.get("/v1/suites").is(200).body).unwrap()
}

#[test]
fn init_keeps_the_order_of_its_suites_and_older_settings_keep_theirs() {
    let mut daemon = Daemon::stopped();
    let refused = Workdir::new().pkid(&daemon, "init", "--suite rung", 2);
    assert!(refused.contains("ring-8k-x25519") && !daemon.directory().exists(), "{refused}");

    daemon.admin("init", &["--suite", "ring-16k", "--suite", "ring"]);
    daemon.restart();
    let mut site = Site::from(daemon);
    assert_eq!(suites(&site), json!({"allowed": ["ring-16k", "ring-8k-x25519"], "members": {}}));
    let token = site.invite("alice");
    assert!(site.refuses(422, || site.register(alice(0), &token)).ends_with("it takes ring-16k, ring-8k-x25519"));

    fs::write(site.daemon.path("pkid.toml"), "version = 1").unwrap();
    site.daemon.restart();
    assert!(site.refuses(422, || site.register(&SMALL[0], &token)).ends_with("it takes swoosh-x25519, swoosh"));
    site.register(alice(0), &token).is(201);
}

#[test]
fn a_group_moves_to_ring_keys_in_the_embedded_store() {
    move_to_ring_keys(Daemon::start().into(), "");
}

#[test]
fn a_group_moves_to_ring_keys_in_postgres() {
    let Some(cluster) = Cluster::start() else { return };
    cluster.sql("CREATE DATABASE restored");
    let restored = format!("{}restored", cluster.url().strip_suffix("postgres").unwrap());
    move_to_ring_keys(Daemon::start_on(&cluster.url(), "").into(), &format!("--database {restored}"));
}

/// Alice starts with a key of the paper's and Bob with a ring key. `restore_to` names the store of the restored registry.
fn move_to_ring_keys(mut site: Site, restore_to: &str) {
    let [small_alice, small_bob] = &*SMALL;
    let [large_alice, large_bob] = &*LARGE;
    let [at_alice, at_bob] = [Workdir::new(), Workdir::new()];
    let rotate = |workdir: &Workdir, old: &Key, new: &Key| {
        fs::write(workdir.path("new.key"), new.secret.to_cbor()).unwrap();
        workdir.swoosh(&site.daemon, old, "rotate --new-key new.key", 0)
    };
    let both_derive = |alice: &Key, bob: &Key| {
        let key = alice.secret.derive(&bob.public).unwrap().key(b"", 32).unwrap();
        let line = base16ct::lower::encode_string(key.as_bytes()) + "\n";
        assert_eq!(at_alice.swoosh(&site.daemon, alice, "derive --peer-id bob", 0), line);
        assert_eq!(at_bob.swoosh(&site.daemon, bob, "derive --peer-id alice", 0), line);
    };

    assert_eq!(suites(&site)["allowed"], json!(Suite::ALL));
    site.enrol(alice(0));
    site.daemon.write_invites(&at_bob.path(""), &["bob"]);
    let said = at_bob.swoosh(&site.daemon, small_bob, "register --invite bob.invite", 0);
    assert!(said.contains(&format!("{MISMATCH}: 1 with swoosh-x25519\n")), "{said}");
    // From here on Bob holds Alice's first key, and follows her rotations only by their signatures.
    at_bob.swoosh(&site.daemon, small_bob, "derive --peer-id alice", 3);

    assert!(!rotate(&at_alice, alice(0), small_alice).contains(MISMATCH));
    both_derive(small_alice, small_bob);
    assert!(rotate(&at_alice, small_alice, large_alice).contains(&format!("{MISMATCH}: 1 with ring-8k-x25519\n")));
    assert!(!rotate(&at_bob, small_bob, large_bob).contains(MISMATCH));
    both_derive(large_alice, large_bob);
    assert_eq!(suites(&site)["members"], json!({"ring-16k": 2}));

    at_bob.swoosh(&site.daemon, large_bob, "revoke --key key", 0);
    assert_eq!(suites(&site)["members"], json!({"ring-16k": 1}));

    let operator = Workdir::new();
    operator.pkid(&site.daemon, "backup", "-o last.backup", 0);
    let (restored, _) = operator.restore(&mut site.daemon, &format!("{restore_to} --log last.backup last.backup"));
    assert!(operator.pkid(&restored.daemon, "check", "", 0).contains("9 files are sound"));
    for key in [small_alice, large_alice] {
        operator.swoosh(
            &restored.daemon,
            key,
            &format!("fetch alice --fingerprint {} --armor", key.public.fingerprint()),
            0,
        );
    }
    assert_eq!(suites(&restored)["members"], json!({"ring-16k": 1}));
    at_alice.swoosh(&restored.daemon, large_alice, "derive --peer-id bob", 5);
}
