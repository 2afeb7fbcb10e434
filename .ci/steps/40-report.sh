#!/usr/bin/env bash
# The HTML report's script: its types, and its behaviour in Chromium.
set -euo pipefail

tsc --noEmit --allowJs --checkJs --strict --target es2022 crates/report/assets/report.js
pytest -q crates/report/tests/test_browser.py
