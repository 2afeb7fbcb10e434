#!/usr/bin/env bash
# The HTML report's script: its types, and its behaviour in Chromium.
set -euo pipefail

command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq -y chromium >/dev/null; }
pip install -q playwright pypdfium2
npx --yes -p typescript@5 tsc --noEmit --allowJs --checkJs --strict --target es2022 crates/report/assets/report.js
pytest -q crates/report/tests/test_browser.py
