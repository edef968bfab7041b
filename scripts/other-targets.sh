#!/usr/bin/env bash
# Checks that swoosh-core compiles, without a warning, for 64-bit ARM and for WebAssembly. Nothing is linked or run, so
# it needs only their standard libraries, which rustup installs.
set -euo pipefail
cd "$(dirname "$0")/.."

for target in aarch64-unknown-linux-gnu wasm32-unknown-unknown; do
    rustup target add "$target"
    cargo clippy --locked --package swoosh-core --target "$target" -- -D warnings
done
