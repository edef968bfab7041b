//! Machines for the WireGuard tests: network namespaces that reach nothing but each other.

use std::collections::BTreeSet;
use std::process::{self, Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::harness::{Outcome, Sandbox, repository};
use crate::tools::{have, skip};

/// Takes the place of `wg` for the script, which runs outside the namespace in order to reach the registry.
/// It records each call's arguments, and any peer that has no key once a call has added peers.
const WG_IN_NAMESPACE: &str = r#"#!/bin/sh
echo "$*" >>wg.calls
PATH=${PATH#*:}
ip netns exec "$interface" wg "$@" || exit
case $* in
    show* | *remove) ;;
    *) ip netns exec "$interface" wg show "$interface" preshared-keys | sed -n '/(none)/p' >>wg.keyless ;;
esac
"#;

/// A namespace with a WireGuard interface of the same name. Both are removed when it is dropped.
pub(super) struct Host {
    pub(super) files: Sandbox,
    name: String,
    wireguard_go: Option<Child>,
}

impl Host {
    /// Host `n` of the two has 192.0.2.n on the wire and 10.0.0.n in the tunnel. `None` if `what` must be skipped.
    pub(super) fn wired_pair(what: &str) -> Option<[Self; 2]> {
        if !have(&["ip", "jq", "ping", "wg", "wireguard-go"], what) {
            return None;
        }
        let made = Self::new().and_then(|first| Ok([first, Self::new()?]));
        let hosts = made.inspect_err(|reason| skip(what, reason.trim())).ok()?;
        let other = &hosts[1].name;
        hosts[0].run(&format!("ip -n $interface link add wire type veth peer name wire netns {other}")).succeeds();
        for (host, n) in hosts.iter().zip(1..) {
            host.files.write("bin/wg", WG_IN_NAMESPACE);
            host.files.write("wg.keyless", "");
            host.run("chmod +x bin/wg; wg genkey >wg.key").succeeds();
            host.wg("set $interface private-key wg.key listen-port 51820");
            for (device, network) in [("wire", "192.0.2"), ("$interface", "10.0.0")] {
                host.run(&format!("ip -n $interface address add {network}.{n}/24 dev {device}")).succeeds();
                host.run(&format!("ip -n $interface link set {device} up")).succeeds();
            }
        }
        Some(hosts)
    }

    /// Runs the example, and checks that it never showed a key to `ps` and never made a peer without one.
    #[track_caller]
    pub(super) fn sync(&self, options: &str) -> Outcome {
        let script = repository().join("examples/wireguard-sync.sh");
        let before = self.peers();
        let outcome = self.run(&format!("PATH=$PWD/bin:$PATH '{}' $interface peers {options}", script.display()));
        let shown = String::from_utf8([self.files.read("wg.calls"), outcome.stdout.clone()].concat()).unwrap();
        for peer in before.union(&self.peers()) {
            let (_, key) = peer.split_once('\t').unwrap();
            assert!(!shown.contains(key) && !outcome.stderr.contains(key));
        }
        assert_eq!(self.files.read("wg.keyless"), b"");
        outcome
    }

    #[track_caller]
    pub(super) fn wg(&self, arguments: &str) -> String {
        self.run(&format!("ip netns exec $interface wg {arguments}")).text()
    }

    pub(super) fn public_key(&self) -> String {
        self.wg("show $interface public-key").trim().into()
    }

    /// Lists each peer's public key, a tab, and its pre-shared key.
    pub(super) fn peers(&self) -> BTreeSet<String> {
        self.wg("show $interface preshared-keys").lines().map(String::from).collect()
    }

    pub(super) fn has_session_with(&self, peer: &Self) -> bool {
        let handshakes = self.wg("show $interface latest-handshakes");
        let public_key = peer.public_key();
        handshakes.lines().any(|line| line.starts_with(&public_key) && !line.ends_with("\t0"))
    }

    /// Waits long enough for WireGuard to repeat a lost handshake, which it does every five seconds.
    pub(super) fn reaches(&self, address: &str) -> bool {
        self.ping(address, 30)
    }

    pub(super) fn is_cut_off_from(&self, address: &str) -> bool {
        !self.ping(address, 2)
    }

    /// Makes a namespace, or fails with the reason if this machine does not allow it.
    fn new() -> Result<Self, String> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("sw{}n{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let mut host = Self { files: Sandbox::at_home(), name, wireguard_go: None };
        host.attempt("ip netns add $interface")?;
        if host.attempt("ip -n $interface link add $interface type wireguard").is_err() {
            host.attempt("ip -n $interface tuntap add probe mode tun")?;
            let mut command = Command::new("ip");
            command.args(["netns", "exec", &host.name, "wireguard-go", "--foreground", &host.name]);
            host.wireguard_go = Some(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
            let wait = "until ip netns exec $interface wg show $interface; do sleep 0.05; done";
            host.run(&format!("timeout 60 sh -c '{wait}'")).succeeds();
        }
        Ok(host)
    }

    fn ping(&self, address: &str, seconds: u32) -> bool {
        self.attempt(&format!("ip netns exec $interface ping -c 1 -w {seconds} {address}")).is_ok()
    }

    fn attempt(&self, script: &str) -> Result<(), String> {
        let outcome = self.run(script);
        if outcome.status == Some(0) { Ok(()) } else { Err(outcome.stderr) }
    }

    fn run(&self, script: &str) -> Outcome {
        self.files.shell(&format!("export interface={}; {script}", self.name))
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if let Some(mut process) = self.wireguard_go.take() {
            let _ = (process.kill(), process.wait());
            self.run("rm -f /var/run/wireguard/$interface.sock");
        }
        self.run("ip netns delete $interface");
    }
}
