# ./course doctor: what this machine has, what does not fit together, and what to do about it.
# It installs and builds nothing.

problems=0
fine() { printf '  ok       %s\n' "$1"; }
absent() { printf '  absent   %s\n           %s\n' "$1" "$2"; }
problem() {
  printf '  PROBLEM  %s\n           %s\n' "$1" "$2"
  problems=$((problems + 1))
}

check_host() {
  local compiler version package
  compiler=("${CXX:-c++}")
  have "${compiler[0]}" || read -ra compiler <<<"${CXX:-c++}"
  if ! has_package g++; then
    problem "no C++ compiler" "./course run offers to install g++"
  elif "${compiler[@]}" -std=c++17 -fsyntax-only -x c++ - <<<'#include <filesystem>' 2>/dev/null; then
    fine "$("${compiler[@]}" --version | head -n 1)"
  else
    problem "${compiler[*]} cannot compile C++17" "install a newer g++ or clang, and name it in CXX"
  fi

  version=$(cmake --version 2>/dev/null | version_after 'version ' || true)
  if [[ -z $version ]]; then
    problem "no CMake" "./course run offers to install it"
  elif older "$version" 3.22; then
    problem "CMake $version is older than 3.22" "pip install cmake gives a new one, without root"
  else
    fine "CMake $version"
  fi

  has_package binutils || problem "no binutils" "./course run offers to install them"

  for package in $build_libraries; do
    if has_package "$package"; then
      fine "$package"
      continue
    fi
    case $package in
      ninja-build) absent "$package" "make is used instead" ;;
      libopenblas*) absent "$package" "the fast CPU path uses its own matmul, which is slower without AVX" ;;
      libpcre2*) absent "$package" "needed only for GPT-2's tokenizer" ;;
      libutf8proc*) absent "$package" "needed only for Qwen's tokenizer" ;;
      zlib*) absent "$package" "needed only for data in gzip" ;;
      libarchive*) absent "$package" "needed only for data in xz, bzip2 or zstd" ;;
      libseccomp*) absent "$package" "needed only to grade a class" ;;
      libthrust*) absent "$package" "needed only to emulate programs that use Thrust" ;;
      libboost*) absent "$package" "on ARM, the emulator is slower without it" ;;
      *)
        if have git; then
          absent "$package" "CMake downloads it, with git"
        else
          problem "no $package, and no git to download it with" "install either"
        fi
        ;;
    esac
  done
}

check_toolkit() {
  local scratch
  scratch=$(mktemp -d)
  echo '__global__ void kernel() {}' >"$scratch/probe.cu"
  if [[ -z $toolkit ]]; then
    problem "$nvcc does not tell its version" "install the toolkit again, or name another nvcc in CUDACXX"
  elif older "$toolkit" 12.0; then
    problem "CUDA Toolkit $toolkit ($nvcc) is older than 12" "install 12 or 13: docs/setup/1-gpu.md"
  elif "$nvcc" ${CUDAHOSTCXX:+-ccbin "$CUDAHOSTCXX"} -c "$scratch/probe.cu" -o "$scratch/probe.o" \
    >"$scratch/log" 2>&1; then
    fine "CUDA Toolkit $toolkit ($nvcc)"
  else
    problem "CUDA Toolkit $toolkit cannot compile with $("${CUDAHOSTCXX:-g++}" --version 2>&1 | head -n 1)" \
      "name an older g++ in CUDAHOSTCXX. nvcc says: $(grep -m 1 error "$scratch/log" || head -n 1 "$scratch/log")"
  fi
  rm -r "$scratch"
}

check_driver() {
  local driver # the newest drivers call it "CUDA UMD Version"
  driver=$(nvidia-smi 2>/dev/null | version_after 'CUDA (UMD )?Version: *' || true)
  if [[ -z $driver ]] && is_jetson "$gpus"; then
    fine "a Jetson's driver, which comes with its toolkit"
  elif [[ -z $driver ]]; then
    problem "the driver names no CUDA version" "install all of the driver, with its library libcuda"
  elif older "$driver" 12.0; then
    problem "the driver supports CUDA $driver, and the course needs 12" "update the driver"
  elif [[ -n $toolkit ]] && older "${driver%.*}" "${toolkit%.*}"; then
    problem "the driver supports CUDA $driver, but the toolkit is $toolkit" \
      "update the driver, or install toolkit $driver"
  else
    fine "driver for CUDA $driver"
  fi
}

check_gpus() {
  local name memory capability
  while IFS=, read -r name memory capability; do
    capability=${capability//[^0-9]/}
    memory=${memory//[^0-9]/}
    if [[ -z $capability ]] && is_jetson "$name"; then
      absent "the compute capability of the $name" \
        "the build takes sm_75, which it can run. For bf16, name it: an Orin is CUDAARCHS=87"
    elif [[ -z $capability ]]; then
      problem "nvidia-smi does not tell the compute capability of the $name" \
        "update the driver, or name the GPU yourself, such as CUDAARCHS=86: docs/setup/1-gpu.md"
    elif ((capability < 75)); then
      problem "the $name is sm_$capability, and the course needs sm_75 or newer" \
        "everything runs without it: add --device cpu or --device emulated"
    elif [[ -n $toolkit ]] && ! grep -qx "compute_$capability" < <("$nvcc" --list-gpu-arch); then
      problem "CUDA Toolkit $toolkit does not know the $name (sm_$capability)" \
        "install a newer toolkit. Until then, the build compiles for an older GPU"
    else
      fine "$name, sm_$capability${memory:+, $memory MiB}$( ((capability >= 80)) || echo ', no bf16')"
    fi
  done <<<"$gpus"

  if [[ ${CUDA_VISIBLE_DEVICES-unset} =~ ^(-.*)?$ ]]; then
    problem "CUDA_VISIBLE_DEVICES is ${CUDA_VISIBLE_DEVICES:-empty}, which hides every GPU" \
      "unset CUDA_VISIBLE_DEVICES"
  fi
}

course_doctor() {
  local nvcc toolkit="" gpus
  (($# == 0)) || fail 2 "doctor takes no arguments"
  nvcc=$(find_nvcc)
  gpus=$(list_gpus)
  recall_cuda_host_compiler
  echo "For the CPU and the emulator"
  check_host

  echo "For a GPU"
  if [[ -n $nvcc ]]; then
    toolkit=$(toolkit_version "$nvcc")
    check_toolkit
  elif [[ -n $gpus ]]; then
    problem "there is a GPU, but no CUDA Toolkit" "install it from NVIDIA: docs/setup/1-gpu.md"
  else
    absent "CUDA Toolkit" "needed only with a GPU"
  fi
  if [[ -n $gpus ]]; then
    check_driver
    check_gpus
  elif have nvidia-smi; then
    problem "the driver does not answer: $(nvidia-smi 2>&1 | head -n 1)" \
      "after a driver's update, restart the machine"
  else
    absent "NVIDIA driver" "kernels run in the emulator, and models learn on the CPU"
  fi
  if on_wsl; then
    echo "  This is WSL. The driver belongs to Windows: never install a Linux driver here."
  fi

  echo "For several processes (docs/scaling_out)"
  if have mpicxx && have mpirun; then
    fine "$(mpirun --version 2>&1 | head -n 1)"
  else
    absent "MPI" "install libopenmpi-dev and openmpi-bin, or load your cluster's module"
  fi
  if [[ -n $(find_nccl) ]]; then
    fine "NCCL"
  else
    absent "NCCL" "needed only with several GPUs: NVIDIA's libnccl-dev, or set NCCL_ROOT"
  fi

  if ((problems > 0)); then
    echo "Problems found: $problems. See also docs/reference/troubleshooting.md"
    return 1
  fi
  echo "Ready: ./course run"
}
