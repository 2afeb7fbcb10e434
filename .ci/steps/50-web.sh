#!/usr/bin/env bash
# The web app: its script's types, its pages in Chromium with axe, and its API under schemathesis.
set -euo pipefail

command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq -y chromium >/dev/null; }
pip install -q playwright schemathesis==4.32.5
tools=$PWD/target/web-tools
npm install --silent --no-audit --no-fund --prefix "$tools" axe-core@4.14.1 typescript@5.9.3
"$tools/node_modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --target es2022 crates/web/assets/app.js
mypy --strict crates/web/tests
ASSIZE_AXE=$tools/node_modules/axe-core/axe.min.js pytest -q --tb=short crates/web/tests
