#!/usr/bin/env bash
# Like make-fixtures.sh, for the runs that storedRunningWork expects: all their processes are killed
# in mid-work. Old dumps never change.
#   make-running-fixtures.sh sqlite:/tmp/empty.db > schema2-running-sqlite.sql
set -euo pipefail
url=$1
dump=$(realpath "$(dirname "$0")")/dump.sh
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
export PARALLEL_SHELL=/bin/sh HOLD=starts
hold='[ -z "$HOLD" ] || { echo >>$HOLD; sleep 600; }'
started() { until [ "$(wc -l <starts)" -ge "$1" ]; do sleep 0.1; done; }
touch starts
printf 'a\nb\nc\n' >in.txt
{
  # Run 1 has lost two workers, and waits for its last chance.
  hocket parallel --broker "$url" --detach "$hold; echo" ::: last
  for loss in 1 2; do
    hocket jobs --broker "$url" follow 1 -j1 &
    started $loss
    kill -9 $!
  done
  sleep 6
  # Runs 2 and 3 each have a job that is done, one that runs and one that waits.
  hocket parallel --broker "$url" --detach -k ::: 'echo 1' "$hold; echo 2" 'echo 3'
  hocket jobs --broker "$url" follow 2 -j1 &
  started 3
  hocket mapreduce --broker "$url" -j1 --reducers 1 --split-size 2 --mapper "read x; [ \$x = a ] || $hold; echo \$x" in.txt &
  started 4
  # In run 4, a retry is due in an hour, and the second job has not been queued.
  hocket parallel --broker "$url" -j1 -k --delay 1h --retries 2 'echo {}; [ -z "$HOLD" ]' ::: a b &
  sleep 2
  kill -9 $(jobs -pr)
  wait
} >&2
"$dump" "$url"
