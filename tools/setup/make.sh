#!/usr/bin/env bash
# make.sh CMAKE BUILD TARGET...: builds, and says how far it is. A terminal gets one line that
# changes, and a pipe a new line every few seconds. The exercise runner builds through here too.
set -euo pipefail
source "$(dirname "$0")/basics.sh"
cmake=$1 build=$2
shift 2

# Ninja's lines begin with [12/80], and make's with [ 15%].
show_progress() {
  local line due=0 step='^\[ *([0-9/%]+)\] (Building|Linking|Rewriting)'
  while IFS= read -r line || [[ -n $line ]]; do
    printf '%s\n' "$line"
    [[ $line =~ $step ]] || continue
    line="Building $1: ${BASH_REMATCH[1]/\// of }"
    if [[ -t 2 ]]; then
      printf '\r%s\033[K' "${line:0:79}" >&2
    elif ((SECONDS >= due)); then
      say "$line"
      due=$((SECONDS + 5))
    fi
  done
  if [[ -t 2 ]]; then printf '\r\033[K' >&2; fi
}

what=$1
(($# == 1)) || what="$# targets"
"$cmake" --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" 2>&1 |
  show_progress "$what" >"$build/build.log" || explain_failure "$build/build.log"
