#!/usr/bin/env bash
# An exchange by name: an operator starts a registry on loopback, two members join it, and both derive the same key.
set -euo pipefail
# shellcheck source=examples/programs.sh
source "$(dirname "$0")/programs.sh"
# shellcheck source=examples/loopback-registry.sh
source "$(dirname "$0")/loopback-registry.sh"

# The operator makes two invites.
swoosh-pkid invite --dir registry alice bob --out-dir .

# Each member makes a key and registers it, once.
for member in alice bob; do
    as "$member" swoosh keygen "$member" --suite ring >/dev/null
    as "$member" swoosh register --key "$member.key" --invite "$member.invite"
done

# They have never talked. Each asks for the other by name, checks the signed log and the proof, and derives.
alice_key=$(as alice swoosh derive --key alice.key --peer-id bob)
bob_key=$(as bob swoosh derive --key bob.key --peer-id alice)

echo "Alice derives $alice_key"
echo "Bob derives   $bob_key"
if [[ $alice_key != "$bob_key" ]]; then
    echo "The keys differ." >&2
    exit 1
fi
echo "They agree."
