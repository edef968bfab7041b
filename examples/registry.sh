#!/usr/bin/env bash
# An exchange by name: an operator starts a registry on loopback, two members join it, and both derive the same key.
set -euo pipefail
# shellcheck source=examples/programs.sh
source "$(dirname "$0")/programs.sh"

work=$(mktemp -d)
daemon=
clean_up() {
    if [[ -n $daemon ]] && kill "$daemon" 2>/dev/null; then
        wait "$daemon" || true
    fi
    rm -rf "$work"
}
trap clean_up EXIT
cd "$work"
export NO_PROXY=127.0.0.1

# The operator starts the daemon on a free port, waits until it listens, and makes two invites.
swoosh-pkid serve --dir registry --listen 127.0.0.1:0 2>daemon.log &
daemon=$!
until grep -qs 'listening on' daemon.log; do
    if ! kill -0 "$daemon" 2>/dev/null; then
        cat daemon.log >&2
        exit 1
    fi
    sleep 0.1
done
echo "The registry runs as process $daemon" >&2
swoosh-pkid invite --dir registry alice bob --out-dir .

# Runs swoosh as if on one member's own machine, so that your own settings stay as they are.
unset SWOOSH_REGISTRY
as() { XDG_CONFIG_HOME=$work/$1/config XDG_STATE_HOME=$work/$1/state swoosh "${@:2}"; }

# Each member makes a key and registers it, once.
for member in alice bob; do
    as "$member" keygen "$member" --suite ring >/dev/null
    as "$member" register --key "$member.key" --invite "$member.invite"
done

# They have never talked. Each asks for the other by name, checks the signed log and the proof, and derives.
alice_key=$(as alice derive --key alice.key --peer-id bob)
bob_key=$(as bob derive --key bob.key --peer-id alice)

echo "Alice derives $alice_key"
echo "Bob derives   $bob_key"
if [[ $alice_key != "$bob_key" ]]; then
    echo "The keys differ." >&2
    exit 1
fi
echo "They agree."
