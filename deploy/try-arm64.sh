#!/usr/bin/env bash
# Runs the main jobs of the Linux arm64 build under qemu-user, and checks that each prints what this
# machine's build does. Debian 12's QEMU refuses CLONE_PIDFD, as other emulators and sandboxes do.
#   deploy/try-arm64.sh bin/hocket
set -euo pipefail

fail() {
  echo "try-arm64.sh: $1" >&2
  exit 1
}

# prepare NATIVE builds, and starts this script again in namespaces of its own. There the kernel hands
# arm64 programs to QEMU, as a server needs for its child, and every process ends with the script.
prepare() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cp "$1" "$scratch/native"
  # fmahash is as in a release; see release.sh.
  CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -C "$(dirname "$0")/.." -gcflags='all=-d=fmahash=qn -dwarf=false' \
    -ldflags='-s -w' -o "$scratch/arm64" ./cmd/hocket
  unshare --user --map-root-user --mount --pid --fork --kill-child --mount-proc "$0" --inside "$scratch"
}

# emulate gives QEMU the programs whose ELF header names arm64. Linux before 6.7 refuses that here.
emulate() {
  mkdir formats
  mount -t binfmt_misc none formats 2>/dev/null &&
    echo ":arm64:M:18:\\xb7\\x00::$(command -v qemu-aarch64):" >formats/register
}

# same STATUS TEXT ARGUMENT... runs both builds, which must exit with STATUS and print the same, with TEXT.
same() {
  local status=0
  ./native "${@:3}" >want 2>said || true
  timeout 300 qemu-aarch64 ./arm64 "${@:3}" >got 2>said || status=$?
  [ "$status" = "$1" ] && cmp -s want got && grep -qF -e "$2" got ||
    fail "hocket ${*:3} exited with $status: $(diff want got | head -n 20; head -n 20 got said)"
  echo "ok: arm64: hocket $3"
}

# serves TEXT ARGUMENT... expects the TEXT at the server's root, and a clean stop.
serves() {
  local line
  rm -f messages && mkfifo messages
  qemu-aarch64 ./arm64 serve "${@:2}" --listen 127.0.0.1:0 2>messages &
  exec 3<messages
  read -r -t 300 line <&3 && [[ $line =~ http://[0-9.:]+ ]] || fail "hocket serve $2 gave no address: ${line:-}"
  line=$(curl --silent --show-error --noproxy '*' --max-time 300 "${BASH_REMATCH[0]}/")
  [[ $line == *"$1"* ]] || fail "hocket serve $2 should give \"$1\", but gave: $line"
  kill $! && wait $! || fail "hocket serve $2 ended with status $?"
  echo "ok: arm64: hocket serve $2"
}

write_files() {
  for name in lost-visit login; do ./native examples $name >$name.ts; done
  mkdir site && echo "a page" >site/index.html
  echo "to be or not to be" >words.txt
  echo 'export function map(line, emit) { for (const word of line.split(" ")) emit(word, 1); }
    export const reduce = "sum";' >words.js
  echo 'import { random, sleep, task } from "hocket";
    task(function* () {
      for (let x = 0.1; x < 20; x += 0.37) console.log(Math.sin(x), Math.exp(x), Math.log(x), x ** 1.7, random());
      yield* sleep(1000);
      console.log("computed");
    });' >numbers.js
  echo 'import { exec } from "hocket"; console.log((await exec("echo $((6 * 7))")).stdout);' >real.js
}

try_jobs() {
  write_files
  same 0 computed run numbers.js
  same 1 '"replay"' explore lost-visit.ts --json
  same 0 42 run --real real.js
  same 1 "job c" parallel -k -j2 'echo job {}; [ {} != b ]' ::: a b c
  same 0 "job b" parallel --broker sqlite:jobs.db -k echo job ::: a b
  same 0 $'to\t2' mapreduce words.js words.txt
  serves "a page" site
  if emulate; then
    same 0 $'to\t2' mapreduce --broker sqlite:jobs.db words.js words.txt
    serves "<form" login.ts --db sqlite:site.db
  else
    echo "SKIP: arm64's served task files and broker tasks, which need Linux 6.7 to start a child"
  fi
}

if [ "${1:-}" = --inside ]; then
  cd "$2"
  try_jobs
else
  [ $# = 1 ] || fail "usage: deploy/try-arm64.sh HOCKET, with this machine's build"
  prepare "$1"
fi
