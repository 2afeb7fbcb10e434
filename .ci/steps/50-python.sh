#!/usr/bin/env bash
# The Python package, installed as a wheel outside the checkout: its stubs, its tests, its manual and the Ray example.
set -euo pipefail
repo=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset ASSIZE_JUDGE ASSIZE_STORE

python3 -m venv "$scratch/venv"
export PATH=$scratch/venv/bin:$PATH
pip install -q --no-compile -r .ci/python/requirements.txt -c .ci/requirements.txt mypy opentelemetry-sdk pydantic

# `maturin build` would compile most dependencies again, with other features. So it writes only the wheel's metadata,
# and the library is the one that `cargo build --workspace` made. scripts/bench/installs.sh builds the real thing.
mkdir "$scratch/wheel"
maturin pep517 write-dist-info --metadata-directory "$scratch/wheel" >/dev/null
cp -r python/assize "$scratch/wheel"
strip -o "$scratch/wheel/assize/_native.abi3.so" "$(dirname "$ASSIZE_BIN")/libassize_python.so"
cd "$scratch"
wheel pack wheel
pip install -q ./*.whl

assize --version
stubtest --mypy-config-file "$repo/mypy.ini" assize._native
pytest -q -p no:cacheprovider "$repo/python/tests"

echo "Ray"
python - <<'PYTHON'
import pandas
rows = [{"id": f"c{n}", "input": f"Question {n}?", "output": "Right." if n % 4 else "WRONG"} for n in range(1200)]
pandas.DataFrame(rows).to_parquet("cases.parquet")
PYTHON
# Ray asks the clouds' metadata services where it is, even with its usage reports off. This file stops that, but a new
# release may ignore it, so Ray and the mock also get a network of their own with nothing but loopback.
echo '{}' >ray_bootstrap_config.yaml
judge_on_ray() {
  ip link set lo up
  exec {served}< <(exec "$ASSIZE_MOCK" --fail-if WRONG)
  mock=$!
  trap 'kill "$mock"' EXIT
  read -r url <&"$served"
  HOME=$PWD RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 RAY_ADDRESS=local \
    OPENAI_API_KEY=mock OPENAI_BASE_URL=$url/v1 \
    python "$1" cases.parquet verdicts --judge openai --store "$PWD/store"
}
export -f judge_on_ray
unshare -rn bash -euc 'judge_on_ray "$1"' bash "$repo/examples/ray/judge_dataset.py" | tee printed
grep -qx '900 pass, 300 fail' printed
python - <<'PYTHON'
import pandas
verdicts = pandas.read_parquet("verdicts")
assert sorted(verdicts[verdicts.verdict == "fail"].id) == sorted(f"c{n}" for n in range(0, 1200, 4))
PYTHON
