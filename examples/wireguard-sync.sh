#!/usr/bin/env bash
# Gives a WireGuard interface exactly those peers of a list for which swoosh derives a pre-shared key now.
#
#     wireguard-sync.sh INTERFACE PEERS [options of `swoosh derive`, such as --key FILE --max-stale 1h]
#
# Each line of PEERS is:  ID  WIREGUARD-PUBLIC-KEY  ALLOWED-IPS  [ENDPOINT  [KEEPALIVE]]
#
# It fails closed: whatever the reason that a peer gets no key, the peer is removed. Keys stay in this shell's memory
# and in pipes (printf is a builtin), so they reach no command line and no file. Needs bash 4.4, jq and wg.
set -euo pipefail
shopt -s lastpipe
# By default wg retries an endpoint's name for over a minute, while the other peers wait. The next run tries again.
export WG_ENDPOINT_RESOLUTION_RETRIES=${WG_ENDPOINT_RESOLUTION_RETRIES:-0}

if (($# < 2)); then
    echo "usage: ${0##*/} INTERFACE PEERS [options of swoosh derive]" >&2
    exit 2
fi
interface=$1
list=$(sed $'1s/^\xef\xbb\xbf//; s/\r$//; s/#.*//' <"$2")
shift 2
own_public_key=$(wg show "$interface" public-key)

status=0
complain() {
    echo "${0##*/}: $1" >&2
    status=1
}

# A failure here must not stop the script, since that is just when peers have to go. swoosh reports its cause.
declare -A derived=()
swoosh derive --all --json --context wireguard --format base64 "$@" |
    jq --raw-output 'select(.key) | "\(.id) \(.key)"' |
    while read -r id key; do derived[$id]=$key; done || true

# Both are indexed by WireGuard public key.
declare -A preshared=() section=()
while read -r id public_key allowed_ips endpoint keepalive; do
    if [[ -z $id || $public_key == "$own_public_key" ]]; then
        continue
    fi
    key=${derived[${id,,}]:-}
    if [[ -z $allowed_ips ]]; then
        complain "the line of ${id@Q} is incomplete, so it is not a peer"
    elif [[ -z $key ]]; then
        complain "there is no key for ${id@Q}, so it is not a peer"
    else
        preshared[$public_key]=$key
        section[$public_key]="[Peer]
PublicKey = $public_key
PresharedKey = $key
AllowedIPs = $allowed_ips
${endpoint:+Endpoint = $endpoint}
${keepalive:+PersistentKeepalive = $keepalive}"
    fi
done <<<"$list"

# Removals come first, so that no later fault can hold them up. A peer whose key has changed goes too, because setting a
# new key would let the session made under the old one run on.
wg show "$interface" preshared-keys | while read -r public_key key; do
    if [[ $key != "${preshared[$public_key]:-}" ]]; then
        wg set "$interface" peer "$public_key" remove || complain "cannot remove $public_key"
    fi
done

# A peer and its key arrive in one request, and wg refuses the whole section if any line of it is wrong.
for public_key in "${!section[@]}"; do
    printf '%s\n' "${section[$public_key]}" | wg addconf "$interface" /dev/stdin ||
        complain "cannot set up ${public_key@Q}"
done
exit "$status"
