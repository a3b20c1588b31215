#!/usr/bin/env bash
# Tests the packed package as a user has it: installed in a project outside the checkout.
# It needs release/hocket-VERSION.tgz and bin/hocket, which `./build.sh test` makes first.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tarballs=("$root"/release/hocket-*.tgz)

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -R "$root/npm/test/." "$project"
cd "$project"
npm ci --ignore-scripts --prefer-offline --no-audit --no-fund --silent
npm install --no-save --ignore-scripts --prefer-offline --no-audit --no-fund --silent "${tarballs[0]}"
HOCKET_CHECKOUT=$root node --test --test-concurrency=2 --test-reporter="$root/web/test/summary.mjs" ./*.test.mjs
