# shellcheck shell=bash
# Installs the tools that the checks share, and puts them on the path. Source it from the repository's root.

node_version=$(node --version 2>/dev/null || echo none)
if [[ ! $node_version =~ ^v([0-9]+) ]] || ((BASH_REMATCH[1] < 26)); then
  echo "error: the checks need Node.js 26 or later, and found $node_version" >&2
  echo "  help: install it from https://nodejs.org, and put it first on the path" >&2
  return 1
fi

install_packages() {
  local sudo
  sudo=$([[ $(id -u) == 0 ]] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@" >/dev/null
}

command -v chromium >/dev/null || install_packages chromium
command -v ip >/dev/null || install_packages iproute2

python3 -m venv .venv
.venv/bin/pip install -q -r .ci/requirements.txt
npm install --loglevel error --no-audit --no-fund --no-package-lock --prefix .ci
export PATH=$PWD/.venv/bin:$PWD/.ci/node_modules/.bin:$PATH
