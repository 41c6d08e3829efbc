# ./course run: one stage, or the tour of all seven.

# Prints the folder of the stage called "3", "03" or "03_training_loop/".
stage_named() {
  local stage
  for stage in "${stages[@]}"; do
    if [[ ${1%/} == "$stage" || $1 == "${stage:0:2}" || $1 == "${stage:1:1}" ]]; then
      echo "$stage"
      return
    fi
  done
  fail 2 "there is no stage '$1'; the stages are ${stages[*]}"
}

# Whether these arguments make a program emulate the tuned kernels: see device_choice.cpp.
emulates_ladders() {
  local words=" ${*//=/ } "
  [[ $words != *" --kernels plain "* ]] || return
  if [[ $words != *" --device emulated "* ]]; then # then only bench is worth the wait
    [[ -n $POP_NO_GPU && $words == *" bench "* && ! $words =~ " --device "(cpu|gpu)" " ]]
    return
  fi
  [[ $words =~ " "(bench|--kernels|"--precision "(bf16|fp16|fp8)|--max-sm)" " ]]
}

course_run() {
  local chosen=("${stages[@]}") flavours=("" -checked) stage flavour targets=()
  if (($# > 0)) && [[ $1 != -* ]]; then
    stage=$(stage_named "$1")
    chosen=("$stage")
    shift
  elif [[ " $* " == *" --json "* || " $* " == *" --report"* ]]; then
    fail 2 "--json and --report need one stage: ./course run 00 $*"
  fi

  POP_COURSE=$(readlink -f "$0") # for a program that finds it needs `get pyarrow`
  export POP_COURSE

  local argument others=()
  for argument in "$@"; do [[ $argument == --mine ]] || others+=("$argument"); done
  if ((${#others[@]} < $#)); then
    ((${#chosen[@]} == 1)) || fail 2 "--mine needs a stage: ./course run 00 --mine"
    build_targets pop-course
    exec "$build/bin/pop-course" mine "$stage" "${others[@]}"
  fi

  # With no GPU, the program that is built against the emulator can do everything. Building only
  # that one spares the wait for nvcc.
  POP_NO_GPU=$(why_no_gpu)
  if [[ -n $POP_NO_GPU ]]; then
    export POP_NO_GPU
    flavours=(-checked)
  fi
  if emulates_ladders "$@"; then
    flavours=(-ladders)
  elif [[ " $* " == *[\ =]"emulated "* ]]; then
    flavours+=(-emulated)
  elif [[ " $* " == *" bench "* && ! " ${*//=/ } " =~ " "("--gpu none"|"--device cpu"|"--kernels plain")" " ]]; then
    flavours+=(-ladders) # which predicts the times that stand beside the measured ones
  fi

  for stage in "${chosen[@]}"; do
    for flavour in "${flavours[@]}"; do targets+=("$stage$flavour"); done
  done
  build_targets "${targets[@]}"
  if ((${#chosen[@]} == 1)); then exec "$build/bin/${targets[0]}" "$@"; fi

  for stage in "${chosen[@]}"; do
    printf '\n%s\n' "================================================================================"
    "$build/bin/$stage${flavours[0]}" "$@"
  done
}
