# Installs system packages: shown first, and asked for unless this is root.

# Whether the machine has what a Debian package would bring, from wherever.
has_package() {
  case $1 in
    g++) have "${CXX:-c++}" || { [[ -n ${CXX:-} ]] && have "${CXX%% *}"; } ;; # "ccache g++"
    ninja-build) have ninja ;;
    binutils) have addr2line ;;
    ca-certificates) [[ -d /etc/ssl/certs ]] ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    doctest-dev) has_header doctest/doctest.h ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libopenblas-openmp-dev) has_header '*/openblas_config.h' || has_header openblas_config.h ;;
    libpcre2-dev) has_header pcre2.h ;;
    libutf8proc-dev) has_header utf8proc.h ;;
    zlib1g-dev) has_header zlib.h ;;
    libarchive-dev) has_header archive.h ;;
    libseccomp-dev) has_header seccomp.h ;;
    libthrust-dev) has_header thrust/version.h ;;
    libboost-context-dev)
      compgen -G '/usr/lib/*/libboost_context.a' >/dev/null ||
        compgen -G '/usr/lib*/libboost_context.so' >/dev/null
      ;;
    *) have "$1" ;;
  esac
}

missing_packages() {
  local package
  for package in $1; do has_package "$package" || printf '%s ' "$package"; done
}

# install_packages "NEEDED..." "OPTIONAL..."
install_packages() {
  local as_root=() answer log=$build/install.log wanted needed
  read -ra wanted <<<"$1 $2"
  read -ra needed <<<"$1"
  have apt-get || return 1
  say "These packages are missing: ${wanted[*]}"
  if ((EUID != 0)); then
    if [[ ! -t 0 ]] || ! have sudo; then return 1; fi
    read -rp "Install them with sudo apt-get? [Y/n] " answer || return 1
    [[ $answer != [nN]* ]] || return 1
    as_root=(sudo)
  fi
  make_folder "$build"
  say "Installing (the log is $log)"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get)
  "${apt[@]}" -o Acquire::Retries=1 -o Acquire::http::Timeout=15 update >"$log" 2>&1 || true
  apt+=(install -y --no-install-recommends)
  "${apt[@]}" "${wanted[@]}" >>"$log" 2>&1 && return

  # apt installs all or nothing, and this release may lack one that is only optional.
  if [[ -n $1 && -n $2 ]]; then "${apt[@]}" "${needed[@]}" >>"$log" 2>&1 || true; fi
  return 1
}

# require "NEEDED..." "OPTIONAL...". Optional packages that were declined are not offered again.
require() {
  local needed optional=() package declined=$build/declined-packages
  read -ra needed <<<"$(missing_packages "$1")"
  for package in $(missing_packages "${2:-}"); do
    grep -qsx -- "$package" "$declined" || optional+=("$package")
  done
  if ((${#needed[@]} + ${#optional[@]} == 0)); then return; fi
  if install_packages "${needed[*]}" "${optional[*]}"; then return; fi

  read -ra needed <<<"$(missing_packages "$1")"
  ((${#needed[@]} == 0)) || fail 1 "please install ${needed[*]} (as Debian and Ubuntu name them)"
  ((${#optional[@]} > 0)) || return 0
  say "Going on without ${optional[*]}"
  make_folder "$build"
  printf '%s\n' "${optional[@]}" >>"$declined"
}

# CMake downloads the three header libraries if they are not installed.
build_tools="g++ cmake binutils"
build_libraries="ninja-build doctest-dev libcli11-dev nlohmann-json3-dev"
build_libraries+=" libopenblas-openmp-dev libpcre2-dev libutf8proc-dev libboost-context-dev"
build_libraries+=" zlib1g-dev libarchive-dev libseccomp-dev libthrust-dev"
