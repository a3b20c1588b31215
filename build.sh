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
  npm               make the npm package, as release/hocket-VERSION.tgz
  release [OS/ARCH...]
                    make archives, their checksums and the npm package, in release/
END
}

version=$(git describe --tags --always --dirty 2>/dev/null || echo unknown)

# Only the race detector needs a C compiler. All else shares one set of compiled packages.
has_cgo=$(go env CGO_ENABLED)
export CGO_ENABLED=0

# Not inlining where a run spends little time takes a twelfth off the download.
cold=(
  github.com/{bits-and-blooms,evanw/esbuild,dlclark,dustin,go-sourcemap,google,nlnwa,syumai}/... github.com/dop251/goja/parser golang.org/x/...
  {archive,compress,crypto,go,mime,net,path,regexp,vendor}/...
  context encoding/asn1 fmt internal/poll io/fs log math/big os syscall time
)

# for_page COMMAND... runs it with Go set up for the page's engine.
for_page() {
  GOOS=js GOARCH=wasm GOFLAGS="$(go env GOFLAGS) -trimpath $(printf -- '-gcflags=%s=-l ' "${cold[@]}")" "$@"
}

# packages FOLDER installs its npm packages, unless they are up to date.
packages() {
  if ! [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ]; then
    npm ci --prefix "$1" --no-audit --no-fund
  fi
}

site() {
  packages web
  mkdir -p bin
  for_page go build -ldflags='-s -w' -o bin/hocket.wasm ./wasm
  workers=$(go list -m -f '{{.Dir}}' github.com/syumai/workers)
  install -m 644 "$workers/cmd/workers-assets-gen/assets/wasm_exec_go.js" bin/wasm_exec.js
  go run ./web/build ${HOCKET_QUICK:+-quick}
}

build() {
  site
  go build -tags site -ldflags="-s -w -X main.release=$version" -o bin/hocket ./cmd/hocket
}

npm_package() {
  local staging
  packages npm >&2
  staging=$(mktemp -d)
  go run ./npm/build "$version" "$staging"
  (cd "$staging" && npm pack --silent >/dev/null)
  mkdir -p release
  rm -f release/hocket-*.tgz
  mv "$staging"/hocket-*.tgz "release/hocket-$version.tgz"
  rm -r "$staging"
  echo "release/hocket-$version.tgz"
}

# go_tests prints the events of `go test -json`. The race detector slows a test tenfold, so it is left
# off where one goroutine computes. HOCKET_THOROUGH puts it on for all.
go_tests() {
  local failed=0 flags=(-json -vet=off -parallel 4 -timeout 30m)
  local computing='/(cmd/hocket|examples.*|engine/(capacity|search|sizing)|taskfile/module|parallel/template)$'
  local concurrent='^Test(Cluster|Serve|Parallel|Play|RealRun)'
  if [ "$has_cgo" != 1 ]; then
    go test "${flags[@]}" ./...
    return
  fi
  # Many tests start processes and wait for them, which the detector would hold up for 1 s each.
  # SQLite is translated C, which keeps its data outside Go's heap, where the detector sees nothing.
  local watched=(env CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test "${flags[@]}" -race
    '-gcflags=modernc.org/sqlite/lib=-race=false -dwarf=false')
  if [ -n "${HOCKET_THOROUGH:-}" ]; then
    "${watched[@]}" ./...
    return
  fi
  go list ./... | grep -E "$computing" | xargs go test "${flags[@]}" -skip "$concurrent" || failed=1
  go list ./... | grep -Ev "$computing" | xargs "${watched[@]}" || failed=1
  go list ./... | grep -E "$computing" | xargs "${watched[@]}" -run "$concurrent" || failed=1
  return $failed
}

run_tests() {
  local failed=0
  log=$(mktemp)
  trap 'rm -f "$log"' EXIT
  [ "$has_cgo" = 1 ] || echo "SKIP: the race detector, since there is no C compiler" >>"$log"
  packages deploy
  packages cmd/hocket/testdata/packages
  npm_package >/dev/null
  go_tests | go run ./internal/testenv/summary | tee -a "$log" || failed=1
  for folder in web deploy npm; do
    npm test --silent --prefix $folder | tee -a "$log" || failed=1
  done
  if grep -q 'SKIP' "$log"; then
    printf '\nSkipped:\n'
    grep 'SKIP' "$log" | sed 's/.*SKIP:* */  /' | sort -u
    [ -z "${HOCKET_NO_SKIPS:-}" ] || failed=1
  fi
  return $failed
}

lint() {
  export GOGC=400 # the linters spend half their time collecting garbage
  # A cache that checkouts share gives findings with another checkout's paths, where no `nolint` is found.
  export GOLANGCI_LINT_CACHE=$PWD/bin/lint-cache
  golangci-lint run ./...
  for_page golangci-lint run ./wasm/...
  # `unused` does not know that go:wasmexport is a use.
  GOOS=wasip1 GOARCH=wasm golangci-lint run --disable unused ./npm/engine
  (cd bench && golangci-lint run ./...)
  for folder in web deploy npm; do
    packages $folder
    npm run lint --prefix $folder
    npm run check --prefix $folder
  done
}

case "${1:-build}" in
build) build ;;
site) site ;;
npm) npm_package ;;
serve)
  HOCKET_QUICK=1 build # on this machine the download's size does not matter
  exec bin/hocket serve dist --listen "${2:-127.0.0.1:8000}"
  ;;
test)
  HOCKET_QUICK=1 build
  run_tests
  ;;
lint) lint ;;
release)
  site
  deploy/release.sh "$version" "${@:2}"
  npm_package
  ;;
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
