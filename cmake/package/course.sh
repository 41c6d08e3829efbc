#!/usr/bin/env bash
# The ./course of an installed package. It has the commands that need no compiler, so the advice
# that the programs print holds here too.
set -euo pipefail

build=$(cd "$(dirname "$(readlink -f "$0")")/.." && pwd)
export POP_DATA=${POP_DATA:-$PWD/data}
stages=()
for program in "$build"/bin/0[0-9]_*; do
  [[ ${program##*/} == *-* ]] || stages+=("${program##*/}")
done

# shellcheck source=/dev/null
source "$build/share/popcorn_to_gpt/basics.sh"
require() { have curl || fail 1 "please install curl"; }
build_targets() { [[ $1 != pop-course ]] || fail 2 "--mine needs the source code"; }

# A program that was built for a GPU cannot even start without NVIDIA's libraries. Its sibling can.
why_no_gpu() {
  local missing
  missing=$(ldd "$build/bin/${stages[-1]}" 2>/dev/null | awk '/not found/ { print $1; exit }')
  echo "${missing:+$missing is not installed}"
}

case ${1:-} in
  run | get)
    # shellcheck source=/dev/null
    source "$build/share/popcorn_to_gpt/$1.sh"
    "course_$1" "${@:2}"
    ;;
  *)
    say "Usage: course run [STAGE [ARGS]]    Tour all seven stages, or run one"
    say "       course get NAME              Download a data set or a model into $POP_DATA"
    say "The other commands need the source code."
    [[ ${1:-help} =~ ^(help|-h|--help)$ ]] || exit 2
    ;;
esac
