# The server, or with the argument `worker` a worker. See docs/deployment.md.
FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo build --release --locked -p assize

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /data assize
COPY --from=build /src/target/release/assize /usr/local/bin/assize
USER 10001:10001
# The config, the default store and the embedded judge's model are all under this folder.
WORKDIR /data
ENV HOME=/data ASSIZE_HOST=0.0.0.0 PORT=8040
EXPOSE 8040
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["sh", "-c", "curl -fsS --noproxy '*' http://127.0.0.1:$PORT/ready"]
ENTRYPOINT ["assize"]
CMD ["serve", "--log-requests"]
