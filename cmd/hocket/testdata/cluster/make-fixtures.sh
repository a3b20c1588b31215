#!/usr/bin/env bash
# Fills an empty broker with the runs that storedSchema expects, and dumps it as SQL. Run it once for
# each new version of the schema, with that version's hocket on the PATH. Old dumps never change.
#   make-fixtures.sh sqlite:/tmp/empty.db > schema2-sqlite.sql
#   make-fixtures.sh postgres://localhost/empty > schema2-postgres.sql
#   make-fixtures.sh mysql://USER:PASSWORD@localhost:3306/empty > schema3-mysql.sql
set -euo pipefail
url=$1
dump=$(realpath "$(dirname "$0")")/dump.sh
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
export PARALLEL_SHELL=/bin/sh
echo 'to be or not to be' >in.txt
echo 'export function map(line, emit) { for (const word of line.split(" ")) emit(word, 1); }
export const reduce = "sum";' >words.js
{
  hocket parallel --broker "$url" -j1 -k --tag 'echo out {}; [ {} = a ] || { echo err {} >&2; exit 3; }' ::: a b || true
  hocket mapreduce --broker "$url" -j1 --reducers 1 words.js in.txt
  seq 2500 | LAST=1 hocket parallel --broker "$url" --detach --env LAST --retries 2 --timeout 1h --pipe 'tail -n $LAST'
  hocket mapreduce --broker "$url" --detach -j1 --reducers 1 words.js in.txt
} >&2
"$dump" "$url"
