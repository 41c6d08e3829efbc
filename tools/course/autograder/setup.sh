#!/usr/bin/env bash
# Runs once, as root, while the autograder's image is made. It installs a compiler and builds the
# checks in /opt/popcorn, so that grading builds nothing but the student's file.
set -euo pipefail
source=/autograder/source course=/opt/popcorn

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  g++ binutils cmake ninja-build python3 doctest-dev libcli11-dev nlohmann-json3-dev \
  libboost-context-dev libseccomp-dev libthrust-dev \
  git ca-certificates # with which CMake fetches doctest, where the system's is too old

mkdir -p "$course"
cp -r "$source/course/." "$source/assignment.json" "$course"
read -ra targets < <(python3 -c 'import json, sys
print(*{each["stage"] + "_checks-checked" for each in json.load(sys.stdin)["exercises"]})' \
  <"$course/assignment.json")

# The image will run on other processors than this one.
cmake -S "$course" -B "$course/build" -G Ninja -DPOP_CUDA=OFF -DPOP_CPU_FLAGS=
cmake --build "$course/build" --parallel 2 --target pop-course pop_emulator_extras "${targets[@]}"
chmod -R a+rX,go-w "$course" # for the users as whom answers are compiled and run
