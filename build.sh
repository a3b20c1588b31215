#!/usr/bin/env bash
# Builds and tests Hocket. It needs Go and Node, and nothing else.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'END'
usage: ./build.sh [COMMAND]
  (none)            build the site into dist/, and bin/hocket
  serve [ADDRESS]   build, and serve the site (on 127.0.0.1:8000)
  test              build, and run the tests; names any that it had to skip
  lint              run golangci-lint, Biome and tsc
  bench [SUITE...]  build, and print each benchmark's figure beside its target
  site              build only dist/
END
}

version=$(git describe --tags --always --dirty 2>/dev/null || echo unknown)

packages() {
  if ! [ web/node_modules/.package-lock.json -nt web/package-lock.json ]; then
    npm ci --prefix web --no-audit --no-fund
  fi
}

site() {
  packages
  mkdir -p bin
  GOOS=js GOARCH=wasm go build -trimpath -ldflags='-s -w' -o bin/hocket.wasm ./wasm
  workers=$(go list -m -f '{{.Dir}}' github.com/syumai/workers)
  install -m 644 "$workers/cmd/workers-assets-gen/assets/wasm_exec_go.js" bin/wasm_exec.js
  go run ./web/build
}

# binary OUTPUT: the command line, with the playground inside.
binary() {
  CGO_ENABLED=0 go build -tags site -ldflags="-s -w -X main.release=$version" -o "$1" ./cmd/hocket
}

build() {
  site
  binary bin/hocket
}

run_tests() {
  log=$(mktemp)
  trap 'rm -f "$log"' EXIT
  # The race detector needs a C compiler.
  race=-race
  if [ "$(go env CGO_ENABLED)" != 1 ]; then
    race=
    echo "SKIP: the race detector, since there is no C compiler" >>"$log"
  fi
  go test $race -json -timeout 12m ./... | go run ./internal/testenv/summary | tee -a "$log"
  npm test --prefix web | tee -a "$log"
  if grep -q 'SKIP' "$log"; then
    printf '\nSkipped:\n'
    grep 'SKIP' "$log" | sed 's/.*SKIP:* */  /' | sort -u
    [ -z "${HOCKET_NO_SKIPS:-}" ]
  fi
}

lint() {
  packages
  golangci-lint run ./...
  GOOS=js GOARCH=wasm golangci-lint run ./wasm/...
  (cd bench && golangci-lint run ./...)
  npm run lint --prefix web
  npm run check --prefix web
}

case "${1:-build}" in
build) build ;;
site) site ;;
serve)
  build
  exec bin/hocket serve dist --listen "${2:-127.0.0.1:8000}"
  ;;
test)
  build
  run_tests
  ;;
lint) lint ;;
bench)
  build
  cd bench && exec go run . "${@:2}"
  ;;
help | -h | --help) usage ;;
*)
  usage >&2
  exit 2
  ;;
esac
