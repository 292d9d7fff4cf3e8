#!/usr/bin/env bash
# ./run_local.sh [PATH...]   make the environment, index PATH (default: samples/) and show a search
# ./run_local.sh --test      run the tests; further arguments go to pytest
set -euo pipefail

home=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$home/.venv

# An editable install links each file, so it is renewed when the list of files or setup.py changes.
install() {
  local extras=$1 wanted stamp=$venv/.installed$1
  wanted=$(cd "$home" && { cat setup.py; find api schemas backends transforms retrieval pipeline \
    -type f -not -name '*.pyc' | sort; } | cksum)
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  echo "Installing docbeam into $venv ..." >&2
  [ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --editable "$home$extras" --config-settings editable_mode=strict >&2
  echo "$wanted" >"$stamp"
}

if [ "${1:-}" = --test ]; then
  shift
  install "[test]"
  cd "$home"
  exec "$venv/bin/python" -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile "$@"
fi

install ""
docbeam=$venv/bin/docbeam
queries=("how are the results evaluated" "실험 결과와 평가 방법")
if [ $# -eq 0 ]; then
  set -- "$home/samples"
  queries+=("전동 드릴 보증금") # in a table of the HWPX sample
fi

# Status 3 means that some documents failed; the rest can be searched all the same.
status=0
"$docbeam" ingest "$@" || status=$?
[ $status -eq 0 ] || [ $status -eq 3 ] || exit $status

output=docbeam-out before=
for argument; do
  case $before in -o | --output) output=$argument ;; esac
  case $argument in --output=*) output=${argument#*=} ;; --dry-run) exit 0 ;; esac
  before=$argument
done
for query in "${queries[@]}"; do
  printf '\n$ docbeam search "%s" -k 2\n' "$query"
  "$docbeam" search "$query" -k 2 -o "$output"
done
printf '\nFor your own queries: source %q/bin/activate, then docbeam search QUERY\n' "$venv"
exit $status
