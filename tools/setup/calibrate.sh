# ./course calibrate: measures the GPU at hand, for the predictions.

course_calibrate() {
  local reason
  reason=$(why_no_gpu)
  [[ -z $reason ]] || fail 1 "there is no GPU to measure: $reason"
  get_ready_to_build
  if switched_off POP_CUDA; then
    fail 1 "calibrate needs a program that was built with nvcc, and POP_CUDA is off"
  fi
  build_targets pop-calibrate
  exec "$build/bin/pop-calibrate" "$@"
}
