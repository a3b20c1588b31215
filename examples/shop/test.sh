#!/usr/bin/env bash
# Installs what the shop needs, Hocket included, and runs its tests. Arguments go to Vitest.
set -euo pipefail
cd "$(dirname "$0")"
if ! [ -d node_modules/hocket ]; then
  tarball=$(../../build.sh npm | tail -n 1)
  npm install --no-save --no-package-lock --no-audit --no-fund "../../$tarball"
fi
exec npx vitest run "$@"
