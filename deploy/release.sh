#!/usr/bin/env bash
# Makes the release archives and their checksums, in release/. `./build.sh release` calls it once
# the site is built.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "release.sh: $1" >&2
  exit 2
}

supported=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)

[ $# -ge 1 ] || fail "usage: deploy/release.sh VERSION [OS/ARCH...]"
version=$1
shift
[ $# -ge 1 ] || set -- "${supported[@]}"
[[ $version =~ ^[[:alnum:]][[:alnum:].+_-]*$ ]] || fail "$version cannot be part of a file name; use a version such as v1.2.0"
for target; do
  [[ " ${supported[*]} " == *" $target "* ]] || fail "there is no target $target; use any of ${supported[*]}"
done
[ -f web/embedded/index.html ] && [ -f dist/licenses.txt ] || fail "the playground is not built; run ./build.sh release"

# binary OUTPUT, for $GOOS and $GOARCH.
binary() {
  local flags=(-tags site -ldflags "-s -w -X main.release=$version")
  # A fused multiply-add rounds once where WebAssembly rounds twice, which would change the last
  # bit of Math.sin and the like. The pattern "qn" lets the compiler fuse nowhere, quietly.
  [ "$GOARCH" != arm64 ] || flags+=(-gcflags=all=-d=fmahash=qn)
  go build "${flags[@]}" -o "$1" ./cmd/hocket
}

# notices TITLE FOLDER [FIND OPTION...] prints the licence files under FOLDER, and fails without any.
notices() {
  local files file
  files=$(cd "$2" && find . "${@:3}" -type f ! -path '*/testdata/*' ! -name '*.go' \
    \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) | LC_ALL=C sort)
  [ -n "$files" ] || fail "$1 has no licence file in $2"
  while read -r file; do
    printf '== %s: %s ==\n\n%s\n\n' "$1" "${file#./}" "$(cat "$2/$file")"
  done <<<"$files"
}

# The licences of all that is linked for $GOOS and $GOARCH, and of the page's npm packages.
licences() {
  local module module_version folder
  notices "Go $(go env GOVERSION)" "$(go env GOROOT)" -maxdepth 1
  go list -tags site -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/hocket |
    LC_ALL=C sort -u | while read -r module module_version folder; do
    notices "$module $module_version" "$folder"
  done
  cat dist/licenses.txt
}

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir "$staging/release"

# From GOAMD64=v3 on, amd64 fuses too. COPYFILE_DISABLE keeps macOS's ._ files out of an archive.
export CGO_ENABLED=0 GOAMD64=v1 COPYFILE_DISABLE=1
for target; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=hocket-$version-$GOOS-$GOARCH
  echo "building $name" >&2
  mkdir -p "$staging/$name"
  binary "$staging/$name/hocket"
  cp LICENSE "$staging/$name/"
  licences >"$staging/$name/THIRD-PARTY-LICENSES.txt"
  tar -czf "$staging/release/$name.tar.gz" -C "$staging" "$name"
done
(cd "$staging/release" && shasum -a 256 -- *.tar.gz >SHA256SUMS)

# The last release stays until the whole of this one is made.
rm -rf release
mv "$staging/release" release
ls release/*
