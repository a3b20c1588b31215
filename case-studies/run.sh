#!/usr/bin/env bash
# Searches published packages, on a scratch PostgreSQL and Redis. It needs the package that `./build.sh npm` makes.
# Arguments name studies, such as `sessions`. By default it runs all but `unaided`, which depends on luck.
set -euo pipefail
shopt -s extglob
cd "$(dirname "$0")"
tarballs=(../release/hocket-*.tgz)
[ -f "${tarballs[0]}" ] || { echo "run ./build.sh npm first" >&2 && exit 2; }

if ! [ node_modules/.package-lock.json -nt package-lock.json ]; then
  npm ci --ignore-scripts --prefer-offline --no-audit --no-fund --silent
fi
rm -rf node_modules/hocket
mkdir node_modules/hocket
tar -xzf "${tarballs[0]}" -C node_modules/hocket --strip-components=1

files=("${@/%/.test.mjs}")
[ $# -gt 0 ] || files=(!(unaided).test.mjs)
# The packages keep their pools open, as they do in an application.
HOCKET_ONLY_SERVERS="postgres redis" node ../npm/test/services/servers.mjs \
  node --test --test-force-exit --test-concurrency=2 --test-reporter=spec "${files[@]}"
