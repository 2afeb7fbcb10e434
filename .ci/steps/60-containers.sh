#!/usr/bin/env bash
# Lints the Dockerfile and the Compose file. It needs no container engine, and builds no image.
set -euo pipefail
tools=$PWD/target/container-tools
[[ -x $tools/bin/docker-compose ]] || micromamba create -q -y -p "$tools" -c conda-forge docker-compose

dockerfile-utils lint Dockerfile
POSTGRES_PASSWORD=unused ASSIZE_TOKEN=unused "$tools/bin/docker-compose" config --quiet
grep -q "^FROM rust:$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)-" Dockerfile
