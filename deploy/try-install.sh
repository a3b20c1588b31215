#!/usr/bin/env bash
# Installs Hocket in both ways that docs/install.md gives, away from this folder, and uses each.
# It takes this machine's archive from release/, and the last commit for `go install`.
set -euo pipefail
cd "$(dirname "$0")/.."
project=$PWD

scratch=$(mktemp -d)
player=
trap '[ -z "$player" ] || kill "$player"; rm -rf "$scratch"' EXIT

fail() {
  echo "try-install.sh: $1" >&2
  exit 1
}

# expect WHAT TEXT COMMAND... fails unless the command succeeds and prints TEXT.
expect() {
  local output
  output=$("${@:3}" 2>&1) && [[ $output == *"$2"* ]] || fail "$1 should give \"$2\", but gave: ${output:0:2000}"
}

fetch() { curl --fail --silent --show-error --noproxy '*' --max-time 60 "$@"; }

# start_playground HOCKET sets $player and $url.
start_playground() {
  local line
  mkfifo messages
  "$1" play tasks.ts --listen 127.0.0.1:0 2>messages &
  player=$!
  exec 3<messages
  read -r -t 60 line <&3 && [[ $line =~ http://[^\ ]+/ ]] || fail "hocket play gave no address: ${line:-}"
  url=${BASH_REMATCH[0]}
}

stop_playground() {
  kill "$player"
  wait "$player" || fail "hocket play ended with status $?"
  player=
}

# use HOCKET works in a new folder, and leaves the playground running.
use() {
  local script
  cd "$(mktemp -d "$scratch/use.XXXXXX")"
  expect "hocket init" "hocket.d.ts" "$1" init
  expect "hocket run" "finished after" "$1" run tasks.ts
  start_playground "$1"
  script=$(fetch "$url" | grep -o 'src="[^"]*\.js"' | cut -d '"' -f 2) || fail "the page names no script"
  expect "the page's script" "Find bugs" fetch "$url$script"
  expect "the page's file" '"file":"tasks.ts"' fetch "${url}api/file"
  expect "a run through the API" '"outcome":"42' fetch "${url}api/run" -H 'Content-Type: application/json' \
    -d '{"source": "import { task } from \"hocket\"; task(function* () { yield; console.log(6 * 7); });"}'
}

try_archive() {
  local archives=("$project"/release/hocket-*-"$(go env GOHOSTOS)-$(go env GOHOSTARCH)".tar.gz)
  local folder=$scratch/unpacked
  [ -f "${archives[0]}" ] || fail "release/ has no archive for this machine; run ./build.sh release"
  (cd "$project/release" && shasum -a 256 --check --quiet SHA256SUMS)
  mkdir "$folder"
  tar -xzf "${archives[0]}" -C "$folder" --strip-components 1
  cmp "$project/LICENSE" "$folder/LICENSE"
  for part in "Go go1" github.com/dop251/goja @codemirror/view; do
    expect "the list of licences" "== $part" cat "$folder/THIRD-PARTY-LICENSES.txt"
  done
  use "$folder/hocket"
  expect "the manual" "<h1" fetch "${url}manual/"
  stop_playground
  echo "ok: ${archives[0]##*/}"
}

try_go_install() {
  git clone --quiet "$project" "$scratch/clone"
  # Without cgo, as build.sh builds, the compiled dependencies are already in Go's cache.
  (cd "$scratch/clone" && CGO_ENABLED=0 GOBIN=$scratch/bin go install ./cmd/hocket)
  rm -rf "$scratch/clone"
  use "$scratch/bin/hocket"
  stop_playground
  echo "ok: go install"
}

try_archive
try_go_install
