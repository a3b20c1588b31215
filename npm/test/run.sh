#!/usr/bin/env bash
# Tests the packed package as a user has it: installed in a project outside the checkout.
# It needs release/hocket-VERSION.tgz and bin/hocket, which `./build.sh test` makes first.
# Each argument is the folder of another Node, on which the package's own tests then run instead.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tarballs=("$root"/release/hocket-*.tgz)

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -R "$root/npm/test/." "$project"
cd "$project"
rm -r services # those tests have packages of their own
npm ci --ignore-scripts --prefer-offline --no-audit --no-fund --silent
npm install --no-save --ignore-scripts --prefer-offline --no-audit --no-fund --silent "${tarballs[0]}"
export HOCKET_CHECKOUT=$root
reporter=--test-reporter=$root/web/test/summary.mjs
[ $# -gt 0 ] || node --test --test-concurrency=2 "$reporter" ./*.test.mjs
for folder in "$@"; do
  "$folder/node" --version
  PATH=$folder:$PATH node --test "$reporter" {defaults,explore,local,misbehaviour,timers}.test.mjs
done
