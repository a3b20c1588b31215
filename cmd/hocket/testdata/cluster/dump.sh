#!/usr/bin/env bash
# Prints the broker at a URL as SQL.
set -euo pipefail
case $1 in
sqlite:*) python3 -c 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).iterdump(), sep="\n")' "${1#sqlite:}" ;;
mysql:*)
  [[ $1 =~ //([^:]+):(.*)@([^:]+):([0-9]+)/(.+) ]]
  login=(-u "${BASH_REMATCH[1]}" "-p${BASH_REMATCH[2]}" -h "${BASH_REMATCH[3]}" -P "${BASH_REMATCH[4]}" "${BASH_REMATCH[5]}")
  # MySQL refuses a value for a generated column.
  mariadb-dump --compact --hex-blob --skip-extended-insert "${login[@]}" | grep -Ev '^(/\*|$)' |
    sed -E '/^INSERT INTO `hocket_attempt`/s/,(1|NULL)\);$/,DEFAULT);/'
  ;;
*) pg_dump --inserts --no-owner "$1" | grep -Ev '^(--|\\|SET |$)|set_config' ;;
esac | sed "s/@$(hostname)/@example/g; s/'$(hostname)'/'example'/g"
