#!/usr/bin/env bash
# Runs the commands of docs/tutorial.md as they are written, in a copy of its folder.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin" "$scratch/examples"
ln -s "$ASSIZE_BIN" "$scratch/bin/assize"
cp -r examples/tutorial "$scratch/examples"
awk '/^```/ { inside = ($0 == "```sh"); next } inside' docs/tutorial.md >"$scratch/tutorial.sh"

cd "$scratch"
unset ASSIZE_JUDGE ASSIZE_STORE
PATH=$scratch/bin:$PATH bash -eux tutorial.sh | tee printed
grep -q 'Gate holds: the corrected pass rate' printed
grep -q 'exit code 1' printed
