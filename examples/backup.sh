#!/usr/bin/env bash
# An encrypted backup through a pipe. The machine that stores it can neither read it nor alter it unnoticed.
set -euo pipefail
# shellcheck source=examples/programs.sh
source "$(dirname "$0")/programs.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

swoosh keygen server --suite ring >/dev/null
swoosh keygen vault --suite ring >/dev/null
mkdir data storage restored
seq 100000 >data/ledger.txt

# Stands for `ssh storage COMMAND`.
on_storage() { (cd storage && sh -c "$1"); }

# swoosh cannot tell that its input ended early because tar failed. `pipefail` can, so the backup gets its name last.
tar -c data | swoosh encrypt --key server.key --peer vault.pub | on_storage 'cat >backup.part'
on_storage 'mv backup.part backup.swoosh'

# With -o the archive appears only if all of it is authentic. A pipe into tar could unpack the start of a cut-off one.
on_storage 'cat backup.swoosh' | swoosh decrypt --key vault.key --peer server.pub -o backup.tar
tar -x -f backup.tar -C restored

diff -r data restored/data
echo "The backup is restored."
