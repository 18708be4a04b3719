# Set-up steps that the scripts in this folder share. Source it from the top of the project.

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so these must be installed already: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update --quiet
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --quiet --no-install-recommends "${missing[@]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build libopenmpi-dev openmpi-bin libhdf5-dev libyaml-cpp-dev \
    libfmt-dev libcli11-dev nlohmann-json3-dev libpng-dev libfftw3-dev libgtest-dev libgmock-dev
}

# Installs a requirements file into .venv, which is made if need be.
install_python_packages() {
  install_packages python3-venv
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check --requirement "$1"
}

# Configures and builds in build/. Arguments go to `cmake --build`.
build() {
  # NVIDIA's installer leaves nvcc off the path.
  PATH=$PATH:/usr/local/cuda/bin cmake --preset default
  cmake --build --preset default --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}
