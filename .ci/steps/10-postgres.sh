#!/usr/bin/env bash
# The tests of what is stored, a second time, with each test's store on PostgreSQL.
set -euo pipefail
ASSIZE_TEST_ON_POSTGRES=1 cargo test --workspace --test cli -- formats:: store:: labels:: access:: --skip on_sqlite
