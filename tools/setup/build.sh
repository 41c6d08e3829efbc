# Configures and builds. All of its output goes to stderr.

# CUDAHOSTCXX need be named only once for a build folder.
recall_cuda_host_compiler() {
  CUDAHOSTCXX=${CUDAHOSTCXX:-$(cat "$build/cuda-host-compiler" 2>/dev/null || true)}
  if [[ -n $CUDAHOSTCXX ]]; then export CUDAHOSTCXX; fi
}

# CMake keeps the compilers that it found first. If they have changed, it has to start afresh.
forget_other_compilers() {
  local stamp=$build/configured-with nvcc now
  recall_cuda_host_compiler
  nvcc=$(find_nvcc)
  now="$root ${CXX:-} $nvcc $(toolkit_version "$nvcc") $CUDAHOSTCXX"
  if [[ -f $stamp && $(<"$stamp") == "$now" ]]; then return; fi # another command may be reading it
  if [[ -f $stamp ]]; then rm -f "$build/CMakeCache.txt"; fi
  echo "$now" >"$stamp"
}

# Configures again whenever a toolkit, a GPU, a library or an option has come or gone.
configure() {
  local stamp=$build/configured-for now options=()
  forget_other_compilers
  now="$(list_gpus | cut -d, -f3) $(missing_packages "$build_libraries curl python3")"
  now+=" $(command -v mpicxx || true) $(find_nccl) ${CUDAARCHS:-} ${POP_CMAKE_OPTIONS:-}."
  if [[ -f $build/CMakeCache.txt && -f $stamp && $(<"$stamp") == "$now" ]]; then return; fi

  read -ra options <<<"${CUDAARCHS:+-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS} ${POP_CMAKE_OPTIONS:-}"
  if [[ ! -f $build/CMakeCache.txt ]] && have ninja; then options=(-G Ninja "${options[@]}"); fi
  say "Configuring"
  rm -f "$stamp"
  cmake -S "$root" -B "$build" "${options[@]}" >"$build/build.log" 2>&1 ||
    explain_failure "$build/build.log"
  echo "$CUDAHOSTCXX" >"$build/cuda-host-compiler"
  echo "$now" >"$stamp"
}

get_ready_to_build() {
  require "$build_tools" "$build_libraries"
  have ninja || require make
  make_folder "$build"
  configure
}

build_targets() {
  get_ready_to_build
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}
  if [[ -t 2 ]]; then # with the compiler's warnings
    cmake --build "$build" --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" --target "$@" >&2 ||
      fail 1 "the build failed; ./course doctor checks the machine"
  else
    bash "$root/tools/setup/make.sh" cmake "$build" "$@"
  fi
}

switched_off() { grep -qsiE "^$1:BOOL=(OFF|0|NO|FALSE)$" "$build/CMakeCache.txt"; }

# The stages, and those of the tools that this build has.
build_everything() {
  local targets=(all)
  get_ready_to_build
  switched_off POP_EMULATOR || targets+=(pop-emulate pop-profile)
  switched_off POP_EMULATOR || switched_off POP_TESTS || targets+=(pop-course)
  build_targets "${targets[@]}"
}
