#!/usr/bin/env bash
# Prints the broker at a URL as SQL.
set -euo pipefail
case $1 in
sqlite:*) python3 -c 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).iterdump(), sep="\n")' "${1#sqlite:}" ;;
*) pg_dump --inserts --no-owner "$1" | grep -Ev '^(--|\\|SET |$)|set_config' ;;
esac | sed "s/@$(hostname)/@example/g; s/'$(hostname)'/'example'/g"
