# shellcheck shell=bash
# Sourced by the examples, to put swoosh and swoosh-pkid on the PATH.
# It builds them from this checkout, unless SWOOSH_BIN is the absolute path of a directory that has them already.

if [[ -z ${SWOOSH_BIN:-} ]]; then
    checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
    target=${CARGO_TARGET_DIR:-$checkout/target}
    cargo build --release --locked --manifest-path "$checkout/Cargo.toml" --target-dir "$target"
    SWOOSH_BIN=$(cd "$target/release" && pwd)
fi
PATH=$SWOOSH_BIN:$PATH
