# A server, a worker and PostgreSQL on one machine. See docs/deployment.md.
x-assize: &assize
  build: .
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy
  # The judges' keys, and ASSIZE_JUDGE.
  env_file:
    - path: judges.env
      required: false
  volumes:
    - home:/data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-store: &store
  ASSIZE_STORE: postgres://assize@database/assize
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random secret}

services:
  server:
    <<: *assize
    command: [serve, --log-requests]
    environment:
      <<: *store
      ASSIZE_TOKEN: ${ASSIZE_TOKEN:?set it to a long random secret}
    ports:
      - 127.0.0.1:8040:8040

  worker:
    <<: *assize
    command: [worker]
    environment: *store

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: assize
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random secret}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets the database up answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, assize]
      interval: 2s
      retries: 30

volumes:
  database:
  home:
