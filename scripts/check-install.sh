#!/usr/bin/env bash
# Checks the packages, then installs from the checkout and from its last commit, and uses what was installed.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One target directory serves every step. It is a new one, because cargo takes a packaged or installed crate for
# unchanged as long as its version is.
export CARGO_TARGET_DIR=$work/target
# It starts with what the tests have built, so that the dependencies are not compiled again.
if [[ -d target/debug/deps ]]; then
    mkdir -p "$CARGO_TARGET_DIR/debug"
    cp -a target/debug/{.fingerprint,build,deps} "$CARGO_TARGET_DIR/debug"
fi

check_packages() {
    cargo package --workspace --locked --allow-dirty
    for package in "$CARGO_TARGET_DIR"/package/*.crate; do
        for licence in LICENSE-APACHE LICENSE-MIT; do
            tar -xzOf "$package" "$(basename "$package" .crate)/$licence" | cmp - "$licence"
        done
    done
}

# Takes a name for the installation, then the source as `cargo install` wants it.
check_installation() (
    root=$work/$1
    mkdir "$root"
    cd "$root"
    cargo install --locked --debug --root "$root" "${@:2}"
    for program in swoosh swoosh-pkid; do
        "bin/$program" --version
    done
    for example in exchange registry backup; do
        SWOOSH_BIN=$root/bin "$checkout/examples/$example.sh"
    done
)

check_packages
check_installation from-path --path "$checkout"
check_installation from-git --git "file://$checkout" swoosh
echo "The packages and both installations work."
