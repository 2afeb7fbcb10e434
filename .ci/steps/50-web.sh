#!/usr/bin/env bash
# The web app: its script's types, its pages in Chromium with axe, and its API under schemathesis.
set -euo pipefail

tsc --noEmit --allowJs --checkJs --strict --target es2022 crates/web/assets/app.js
mypy --strict crates/web/tests
ASSIZE_AXE=$PWD/.ci/node_modules/axe-core/axe.min.js pytest -q --tb=short crates/web/tests
