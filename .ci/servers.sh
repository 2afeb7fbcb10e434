# shellcheck shell=bash
# Starts PostgreSQL and llama-server on loopback, names them in ASSIZE_TEST_POSTGRES and ASSIZE_TEST_LLAMA, and stops
# them when the shell that sourced this file exits.

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

# PostgreSQL refuses to run as root.
as_database_user() { if [[ $(id -u) == 0 ]]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi; }

if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  sudo=$([[ $(id -u) == 0 ]] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends postgresql >/dev/null
fi
ASSIZE_TEST_POSTGRES_BIN=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -n 1)")
export ASSIZE_TEST_POSTGRES_BIN

database=$(as_database_user mktemp -d /tmp/assize-postgres.XXXXXX)
llama_log=$(mktemp)
llama=

stop_llama() { [[ -z $llama ]] || kill "$llama" 2>/dev/null || true; llama=; }
stop_servers() {
  stop_llama
  as_database_user "$ASSIZE_TEST_POSTGRES_BIN/pg_ctl" stop -s -m immediate -D "$database/data" || true
  rm -rf "$database" "$llama_log"
}
trap stop_servers EXIT

port=$(free_port)
as_database_user "$ASSIZE_TEST_POSTGRES_BIN/initdb" -A trust -U assize -E UTF8 --no-sync -D "$database/data" >/dev/null
as_database_user "$ASSIZE_TEST_POSTGRES_BIN/pg_ctl" start -s -w -D "$database/data" -l "$database/log" \
  -o "-p $port -k $database -c listen_addresses=127.0.0.1 -c fsync=off -c max_connections=300"
export ASSIZE_TEST_POSTGRES=postgres://assize@127.0.0.1:$port/postgres

port=$(free_port)
bash "$ASSIZE_SHARED/tools/llama-server-up" "$port" >"$llama_log" 2>&1 &
llama=$!
export ASSIZE_TEST_LLAMA=http://127.0.0.1:$port
until curl -fs --noproxy '*' "$ASSIZE_TEST_LLAMA/health" >/dev/null; do
  kill -0 "$llama" 2>/dev/null || { cat "$llama_log"; echo "llama-server did not start" >&2; exit 1; }
  sleep 1
done
