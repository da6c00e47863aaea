# Shared by the scripts beside it, which source it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x /usr/local/cuda/bin/nvcc ] && ! command -v nvcc >/dev/null && PATH=/usr/local/cuda/bin:$PATH

BUILD_PACKAGES=(g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev nlohmann-json3-dev libsqlite3-dev libdw-dev
  liblz4-dev libzstd-dev libsimdjson-dev zlib1g-dev)

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so make sure that you have the equivalents of: $*" >&2
    return
  fi
  local missing=() package as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed' ]] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# usage: from_conda_forge FOLDER PACKAGE
from_conda_forge() {
  [ -s "$1/conda-meta/history" ] || { command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge "$2"; }
}

# Configures build/ with the given CMake options, and builds it.
build() {
  cmake -S . -B build -G Ninja "$@"
  cmake --build build -j "$(nproc)"
}

build_sanitized() {
  install_packages clang libclang-rt-dev llvm
  # CLI11's rules change between versions, and only at run time, so this build takes a newer one than the other.
  from_conda_forge build/newest/cli11 cli11=2.7 || echo "A new CLI11 will not be tested" >&2
  CC=clang CXX=clang++ CLI11_ROOT=$PWD/build/newest/cli11 \
    cmake -S . -B build/sanitized -G Ninja -DKERNTIME_TESTS=ON -DKERNTIME_SANITIZE=ON \
    -DKERNTIME_WERROR=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only'
  cmake --build build/sanitized -j "$(nproc)"
}

has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]; }
