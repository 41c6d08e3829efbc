# What this machine has.

cores() { nproc 2>/dev/null || sysctl -n hw.ncpu; }

# WSL keeps nvidia-smi here, which is not on the path in every kind of shell.
if [[ -d /usr/lib/wsl/lib ]]; then PATH+=:/usr/lib/wsl/lib; fi
on_wsl() { [[ -n ${WSL_DISTRO_NAME:-} || $(uname -r) == *[Mm]icrosoft* ]]; }

# version_after WORDS: the first version, such as 12.4, that follows them on the standard input.
version_after() { grep -Eo "$1[0-9]+\.[0-9]+" | grep -Eo -m 1 '[0-9]+\.[0-9]+' || true; }

# Prints nvcc's path, looking where CMake will look.
find_nvcc() {
  local candidate
  for candidate in "$(command -v "${CUDACXX:-}")" "${CUDA_PATH:+$CUDA_PATH/bin/nvcc}" \
    "${CUDA_HOME:+$CUDA_HOME/bin/nvcc}" "$(command -v nvcc)" /usr/local/cuda/bin/nvcc /opt/cuda/bin/nvcc; do
    if [[ -f $candidate && -x $candidate ]]; then
      echo "$candidate"
      return
    fi
  done
}

# toolkit_version NVCC
toolkit_version() { { "$1" --version 2>/dev/null || true; } | version_after 'release '; }

# One line for each GPU: "name, memory in MiB, compute capability". A value that the driver does not
# know is a remark in brackets, and an old nvidia-smi has no column for the capability.
list_gpus() {
  local gpus columns
  for columns in name,memory.total,compute_cap name,memory.total; do
    if gpus=$(nvidia-smi --query-gpu=$columns --format=csv,noheader,nounits 2>/dev/null); then
      echo "$gpus"
      return
    fi
  done
}

# is_jetson NAME: a Jetson's nvidia-smi answers most questions with "N/A".
is_jetson() { [[ $1 == *'(nvgpu)'* ]]; }

# Prints why no kernel can run on a GPU here, or nothing if one may.
why_no_gpu() {
  if ! have nvidia-smi && [[ ! -e /dev/nvidiactl ]]; then
    echo "no NVIDIA driver is installed"
  elif [[ -z $(find_nvcc) ]]; then
    echo "the CUDA Toolkit is not installed: see ./course doctor"
  fi
}

# has_header NAME: whether it lies in one of the usual places.
has_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}:/usr:/usr/local:/opt/homebrew"
  for prefix in "${prefixes[@]}"; do
    if compgen -G "$prefix/include/$1" >/dev/null; then return 0; fi
  done
  return 1
}

# older A B: whether version A comes before version B.
older() { [[ $1 != "$2" && $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$1" ]]; }

find_nccl() {
  local prefix
  for prefix in "${NCCL_ROOT:-/usr}" "${NCCL_HOME:-/usr}" "$(dirname "$(find_nvcc)")/.." /usr/local /usr; do
    if [[ -f $prefix/include/nccl.h ]]; then echo "$prefix" && return; fi
  done
}
