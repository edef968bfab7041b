#!/usr/bin/env bash
# A derived key in another tool: openssl takes it as a password. `openssl enc` does not notice an altered file, so where
# the format is yours to choose, use `swoosh encrypt`.
set -euo pipefail
# shellcheck source=examples/programs.sh
source "$(dirname "$0")/programs.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

swoosh keygen alice --suite ring >/dev/null
swoosh keygen bob --suite ring >/dev/null
echo "Meet at noon." >letter.txt

# The key goes through a file with mode 0600. As an argument (-K, -k, pass:) it would show in every user's `ps`.
# Deriving is a step of its own, so that its failure stops the script before openssl runs.
swoosh derive --key alice.key --peer bob.pub --context "openssl enc" -o alice.password
openssl enc -aes-256-cbc -pbkdf2 -pass file:alice.password -in letter.txt -out letter.enc

swoosh derive --key bob.key --peer alice.pub --context "openssl enc" -o bob.password
openssl enc -d -aes-256-cbc -pbkdf2 -pass file:bob.password -in letter.enc
