#!/usr/bin/env bash
# Runs a release build under valgrind with the secrets marked undefined, on each backend that valgrind can run, and
# shows that the check catches a planted leak. Then looks for secrets left on the stack. Needs x86-64 with AVX2.
set -euo pipefail
cd "$(dirname "$0")/.."

# Valgrind runs ADX but hides it from CPUID. Promising it at compile time is what lets the avx2 backend be chosen.
RUSTFLAGS='-C target-feature=+adx' cargo build --locked --release --target-dir target/taint \
    --package swoosh-evidence --bin taint --bin residue

readonly leak_status=99
check() {
    valgrind --quiet --error-exitcode=$leak_status --exit-on-first-error=yes target/taint/release/taint "$@"
}

for backend in portable avx2; do
    check "$backend"
done

for scheme in swoosh ring-8k ring-16k smaug kwaay; do
    for leak in branch index; do
        status=0
        report=$(check avx2 "leak-$leak" "$scheme" 2>&1) || status=$?
        if [[ $status != "$leak_status" || $report != *"leak_by_$leak"* ]]; then
            printf 'the %s planted after %s was not caught:\n%s\n' "$leak" "$scheme" "$report" >&2
            exit 1
        fi
        echo "caught the $leak planted after $scheme"
    done
done

target/taint/release/residue
