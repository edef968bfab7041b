#!/usr/bin/env bash
# An exchange with no server: two parties make keys, swap the public ones, and derive the same shared key.
set -euo pipefail
# shellcheck source=examples/programs.sh
source "$(dirname "$0")/programs.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each party makes a key pair once, and publishes the .pub file and its fingerprint.
alice_fingerprint=$(swoosh keygen alice --suite ring -o "$work/alice.key")
bob_fingerprint=$(swoosh keygen bob --suite ring -o "$work/bob.key")

# From then on they need no message. Each verifies the other's proof, checks the fingerprint, and derives.
alice_key=$(swoosh derive --key "$work/alice.key" --peer "$work/bob.pub" --fingerprint "$bob_fingerprint")
bob_key=$(swoosh derive --key "$work/bob.key" --peer "$work/alice.pub" --fingerprint "$alice_fingerprint")

echo "Alice derives $alice_key"
echo "Bob derives   $bob_key"
if [[ $alice_key != "$bob_key" ]]; then
    echo "The keys differ." >&2
    exit 1
fi
echo "They agree."
