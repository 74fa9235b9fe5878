# shellcheck shell=bash
# Installs the pinned tools. `run` and `lint` source it from this folder.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/arcstep/exporters

# install_packages PACKAGE...: installs them from Debian.
install_packages() {
  if ((EUID != 0)); then
    echo "install these packages first: $*" >&2
    exit 2
  fi
  apt-get update
  apt-get install --yes --no-install-recommends "$@"
}

# install_tools FOLDER PYTHON: installs what FOLDER pins under $cache, and puts it on the PATH.
install_tools() {
  local tools=$cache/$1 pins
  command -v npm >/dev/null || install_packages npm
  "$2" -m ensurepip --version &>/dev/null || install_packages "$2-venv"
  pins=$(cat "$1"/* | sha256sum)
  if [[ ! -f $tools/pins || $(<"$tools/pins") != "$pins" ]]; then
    mkdir --parents "$tools"
    "$2" -m venv --clear "$tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check --no-compile \
      --requirement "$1/requirements.txt"
    cp "$1"/package*.json "$tools"
    npm ci --prefix "$tools" --no-audit --no-fund
    echo "$pins" >"$tools/pins"
  fi
  # Node and tsc look for packages beside the file that imports them.
  cp ./*.mjs "$tools"
  PATH=$tools/python/bin:$tools/node_modules/.bin:$PATH
}
