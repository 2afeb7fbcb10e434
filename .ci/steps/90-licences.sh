#!/usr/bin/env bash
# Every dependency has a licence and a source that deny.toml allows.
set -euo pipefail
tools=$PWD/target/cargo-deny
[[ -x $tools/bin/cargo-deny ]] || micromamba create -qy -p "$tools" -c conda-forge cargo-deny
"$tools/bin/cargo-deny" check licenses sources
