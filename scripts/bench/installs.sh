#!/usr/bin/env bash
# Installs the last commit in each of three ways, outside the checkout, and has each judge a file against the mock.
# Usage: installs.sh [wheel] [pip] [cargo]. PROFILE=dev builds without optimisation; ASSIZE_MOCK names a built mock.
# The wheel is kept in target/wheels, for package.py.
set -euo pipefail
repo=$(cd "$(dirname "$0")/../.." && pwd)
profile=${PROFILE:-release}
scratch=$(mktemp -d)
trap '[[ -z ${mock:-} ]] || kill "$mock"; rm -rf "$scratch"' EXIT
unset ASSIZE_JUDGE ASSIZE_STORE
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repo/target}

[[ -n ${ASSIZE_MOCK:-} ]] || (cd "$repo" && cargo build --release -p assize-mock)
exec {served}< <(exec "${ASSIZE_MOCK:-$CARGO_TARGET_DIR/release/assize-mock}")
mock=$!
read -r url <&"$served"
export OPENAI_API_KEY=mock OPENAI_BASE_URL=$url/v1
cp "$repo/examples/answers.csv" "$scratch"
cd "$scratch"

(($#)) || set -- wheel pip cargo
for way; do
  home=$scratch/$way
  [[ $way == cargo ]] || python3 -m venv "$home"
  case $way in
    wheel)
      "$home/bin/pip" install -q maturin
      (cd "$repo" && "$home/bin/maturin" build --profile "$profile" --out "$repo/target/wheels")
      "$home/bin/pip" install -q "$(ls -t "$repo"/target/wheels/*.whl | head -1)"
      ;;
    pip) MATURIN_PEP517_ARGS="--profile $profile" "$home/bin/pip" install -q "git+file://$repo" ;;
    cargo) cargo install --locked --profile "$profile" --root "$home" --git "file://$repo" assize ;;
    *) echo "unknown way: $way" >&2 && exit 2 ;;
  esac
  "$home/bin/assize" judge answers.csv --judge openai --store "$home/one" --min-pass-rate 1 >/dev/null
  [[ $way == cargo ]] || "$home/bin/python" -c "
import assize
assize.assert_passes(assize.judge('answers.csv', judge='openai', store='$home/two'))"
  echo "$way: installed, and judged a file"
done
