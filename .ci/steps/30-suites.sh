#!/usr/bin/env bash
# Suites against real parts: a project made by evaldeck, LangChain runnables, and the examples.
set -euo pipefail
repo=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset ASSIZE_JUDGE ASSIZE_STORE

# Runs assize, shows what it printed, and fails unless it exits with the code given first.
exits() {
  local wanted=$1 code=0
  shift
  "$ASSIZE_BIN" "$@" | tee "$scratch/out" || code=$?
  [ "$code" = "$wanted" ] || { echo "assize $* exited $code, not $wanted" >&2; exit 1; }
}

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install -q -r .ci/suites/requirements.txt
export VIRTUAL_ENV=$scratch/venv

echo "A project from \`evaldeck init\`, with an agent that returns evaldeck's Trace"
mkdir "$scratch/evaldeck" && cd "$scratch/evaldeck"
"$VIRTUAL_ENV/bin/evaldeck" init >/dev/null
sed -i -E 's/^# (agent:|  module:|  function:)/\1/' evaldeck.yaml
cp "$repo/.ci/suites/my_agent.py" .
"$VIRTUAL_ENV/bin/evaldeck" create searches -i help -t search >tests/evals/created.yaml
cp "$repo/.ci/suites/custom.yaml" tests/evals
PYTHONPATH=. "$VIRTUAL_ENV/bin/evaldeck" run >/dev/null
exits 0 run
grep -q "Passed 3 of 3" "$scratch/out"

echo "LangChain and LangGraph"
cd "$repo/.ci/suites"
exits 0 run -c langchain.yaml --store "$scratch/store"

echo "The threat model: a tidier answer that loses risks is caught"
cd "$repo/examples/threat-model"
export ASSIZE_STORE=$scratch/store
exits 0 run --agent before --output-file "$scratch/before.json"
exits 1 run --agent after --baseline "$scratch/before.json"
grep -q "Customer data could leak from backups" "$scratch/out"
exits 1 diff "$scratch/before.json" latest --format json >/dev/null
grep -Eq '"outcome": ?"worse"' "$scratch/out"

echo "The refund desk: checks over a scripted conversation"
cd "$repo/examples/refund-desk"
exits 0 run --suite scripted
