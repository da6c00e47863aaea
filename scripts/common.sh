# Shared by the scripts beside it, which source it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x /usr/local/cuda/bin/nvcc ] && ! command -v nvcc >/dev/null && PATH=/usr/local/cuda/bin:$PATH

# Downloads, compiled objects and passed checks. All checkouts share it, and it is safe to delete.
CACHE=${KERNTIME_CACHE:-${XDG_CACHE_HOME:-~/.cache}/kerntime}
CACHE=$(realpath -m "$CACHE")
export CCACHE_DIR=$CACHE/ccache CCACHE_BASEDIR=$PWD CCACHE_MAXSIZE=2G CCACHE_COMPILERCHECK=content

BUILD_PACKAGES=(g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev nlohmann-json3-dev libsqlite3-dev libdw-dev
  liblz4-dev libzstd-dev libsimdjson-dev zlib1g-dev python3-pip)
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" ccache libgtest-dev libgmock-dev python3-pytest python3-pytest-xdist)

# usage: stage NAME COMMAND...    Runs the command, and says how long it took.
stage() {
  local TIMEFORMAT="[time] ${0##*/}, $1: %0lR (CPU: %0lU user, %0lS system)"
  time "${@:2}"
}

# usage: go_without CHECK    CI must run every check, so there this ends the script.
go_without() {
  if [ "${CI:-}" = true ]; then
    echo "error: CI cannot go without $1" >&2
    exit 1
  fi
  echo "Going on without $1" >&2
}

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

install_linters() {
  install_packages "${TEST_PACKAGES[@]}" clang-format python3-venv
  command -v clang-tidy-22 >/dev/null || install_packages clang-tidy-22
}

# usage: download LINK FUNCTION ARGUMENT...
# Has `FUNCTION FOLDER ARGUMENT...` fill a folder in the cache, once, and links to it. Environments cannot be moved, so
# a mark tells a whole folder from one whose download was interrupted.
download() {
  local folder
  folder=$CACHE/downloads/${1##*/}-$(echo "${@:2}" | sha256sum | cut -c -12)
  mkdir -p "$CACHE/downloads" "$(dirname "$1")" && (
    flock 9
    [ -e "$folder/.complete" ] || { rm -rf "$folder" && "$2" "$folder" "${@:3}" && touch "$folder/.complete"; }
  ) 9>"$folder.lock" && rm -rf "$1" && ln -s "$folder" "$1"
}

from_conda_forge() {
  command -v micromamba >/dev/null || { echo "There is no micromamba to fetch ${*:2} with" >&2 && return 1; }
  CONDA_PKGS_DIRS=$CACHE/conda flock "$CACHE/conda.lock" \
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

from_pypi() {
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-cache-dir --only-binary :all: --target "$1" "${@:2}"
}

# usage: configure FOLDER CMAKE_OPTION...
configure() { cmake -S . -B "$1" -G Ninja "${@:2}"; }

# usage: build FOLDER CMAKE_OPTION...
build() { configure "$@" && cmake --build "$1" -j "$(nproc)"; }

# usage: build_sanitized FOLDER COMPILER_FLAGS
build_sanitized() {
  install_packages "${TEST_PACKAGES[@]}" clang libclang-rt-dev llvm
  # CLI11's rules change between versions, and only at run time, so this build takes a newer one than the other.
  download build/newest/cli11 from_conda_forge cli11=2.7 || go_without "a new CLI11"
  CC=clang CXX=clang++ CLI11_ROOT=$PWD/build/newest/cli11 CCACHE_NOHASHDIR=1 \
    build "$1" -DKERNTIME_TESTS=ON -DKERNTIME_SANITIZE=ON -DKERNTIME_WERROR=OFF -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_{C,CXX}_COMPILER_LAUNCHER="$(command -v ccache)" -DCMAKE_CXX_FLAGS="$2 -gline-tables-only"
}

has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]; }
