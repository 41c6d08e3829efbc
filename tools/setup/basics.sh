# What every part uses, also in an installed package.

have() { command -v "$1" >/dev/null; }

say() { printf '%s\n' "$*" >&2; }

# fail STATUS MESSAGE: the status is 2 for a bad argument, and 1 otherwise.
fail() {
  say "course: ${*:2}"
  exit "$1"
}

make_folder() {
  { mkdir -p "$1" 2>/dev/null && [[ -w $1 ]]; } ||
    fail 1 "cannot write to $1: POP_BUILD_DIR and POP_DATA name other folders for builds and downloads"
}

# explain_failure LOG: shows the part of a build's log that matters, and fails.
explain_failure() {
  grep -E -m 5 -A 12 'error|Error' "$1" >&2 || tail -n 30 "$1" >&2
  fail 1 "the build failed; all of it is in $1, and ./course doctor checks the machine"
}
