#!/usr/bin/env bash
# Runs each `assize` command in the `sh` blocks of the manual, against the mock judge. Each page gets a new folder with
# the files that its commands name. Exit codes 1 and 3 are results; anything else but 0 fails.
set -euo pipefail
repo=$PWD
scratch=$(mktemp -d)
exec {from_mock}< <(exec "$ASSIZE_MOCK")
trap 'kill $!; rm -rf "$scratch"' EXIT
read -r -u "$from_mock" mock
mkdir "$scratch/bin"
ln -s "$ASSIZE_BIN" "$scratch/bin/assize"

in_page() {
  env -i HOME="$HOME" PATH="$scratch/bin:$PATH" ASSIZE_JUDGE=openai:gpt-4o-mini OPENAI_BASE_URL="$mock/v1" OPENAI_API_KEY=mock \
    ANTHROPIC_BASE_URL="$mock" ANTHROPIC_API_KEY=mock OLLAMA_HOST="$mock" bash -c "$1" </dev/null >"$scratch/printed" 2>&1
}

for page in README.md docs/*.md; do
  # The tutorial has a step of its own, and a server does not end.
  commands=$(awk '/^```/ { inside = ($0 == "```sh"); next } inside && /^assize / && !/^assize (serve|worker)/' "$repo/$page")
  [[ -n $commands && $page != docs/tutorial.md ]] || continue
  echo "$page"
  cd "$(mktemp -d -p "$scratch")"
  cp -r "$repo/examples" "$repo"/examples/{pairs,votes}.csv .
  cp "$repo/crates/input/tests/fixtures/labelled.pdf" answers.pdf
  python3 "$repo/.ci/manual_files.py"
  if [[ $page != docs/suites.md ]]; then
    in_page 'assize init && assize run --output-file baseline.json && assize judge answers.csv'
  fi
  while read -r command; do
    code=0
    in_page "$command" || code=$?
    if [[ $code != [013] ]] || grep -q '^error:' "$scratch/printed"; then
      cat "$scratch/printed"
      echo "$page: \`$command\` exited $code" >&2
      exit 1
    fi
  done <<<"$commands"
done
