# shellcheck shell=bash
# Sourced by the examples that need a registry. It moves to a temporary directory, starts a registry there on loopback, and
# removes both at the end.

work=$(mktemp -d)
daemon=
stop_registry() {
    if [[ -n $daemon ]] && kill "$daemon" 2>/dev/null; then
        wait "$daemon" || true
    fi
    daemon=
}
trap 'stop_registry; rm -rf "$work"' EXIT
cd "$work" || exit
export NO_PROXY=127.0.0.1
unset SWOOSH_REGISTRY SWOOSH_KEY_FILE

# The operator starts the daemon on a free port, and waits until it listens.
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

# Takes a name and a command, and runs it as if on that person's own machine, so that your own settings stay as they are.
as() {
    XDG_CONFIG_HOME=$work/$1/config XDG_STATE_HOME=$work/$1/state SWOOSH_KEY_FILE=$work/$1/$1.key "${@:2}"
}

# Takes ids. The operator invites each, and each makes a key and registers it.
enrol() {
    local id
    for id in "$@"; do
        mkdir "$work/$id"
        swoosh-pkid invite --dir "$work/registry" "$id" --out-dir "$work/$id"
        as "$id" swoosh keygen "$id" --suite ring -o "$work/$id/$id.key" >/dev/null
        as "$id" swoosh register --invite "$work/$id/$id.invite"
    done
}
