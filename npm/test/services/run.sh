#!/usr/bin/env bash
# Tests the packed package against real databases and their drivers, in a project outside the checkout.
# It needs release/hocket-VERSION.tgz, which `./build.sh npm` makes. Arguments name test files; by default, all.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
tarballs=("$root"/release/hocket-*.tgz)

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -R "$root/npm/test/services/." "$project"
cd "$project"
npm ci --ignore-scripts --prefer-offline --no-audit --no-fund --silent
mkdir node_modules/hocket
tar -xzf "${tarballs[0]}" -C node_modules/hocket --strip-components=1
[ $# -gt 0 ] || set -- ./*.test.mjs
# The applications under test keep their pools open, as modules do.
HOCKET_CHECKOUT=$root node servers.mjs node --test --test-force-exit --test-concurrency=2 --test-reporter=spec "$@"
