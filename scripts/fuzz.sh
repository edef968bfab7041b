#!/usr/bin/env bash
# Usage: scripts/fuzz.sh SECONDS [TARGET...]
# Runs each target of fuzz/, or those named, under libFuzzer for that long. Findings go to target/fuzz/findings.
# The targets are safe Rust, so they need no sanitizer, and stable Rust will do. Overflow checks and assertions are on.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:?give the seconds for each target}
shift
if (($# == 0)); then
    mapfile -t all < <(basename --suffix=.rs fuzz/fuzz_targets/*.rs)
    set -- "${all[@]}"
fi

# Naming the host as the target keeps the instrumentation out of build scripts.
host=$(rustc --print host-tuple)
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module $coverage-level=4 $coverage-inline-8bit-counters $coverage-pc-table" \
    cargo build --locked --profile fuzz --target "$host" --target-dir target/fuzz --package swoosh-fuzz

mkdir -p target/fuzz/findings
for target in "$@"; do
    mkdir -p "target/fuzz/corpus/$target"
    "target/fuzz/$host/fuzz/$target" -max_total_time="$seconds" -max_len=8192 -malloc_limit_mb=64 -timeout=60 \
        -dict=fuzz/words.dict -artifact_prefix="target/fuzz/findings/$target-" \
        "target/fuzz/corpus/$target" fuzz/seeds tests/samples
done
