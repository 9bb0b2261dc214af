# docker build -t es7-mcp .        (add --platform linux/amd64,linux/arm64 for both)
# docker run -i --rm -e ES_HOST -e ES_API_KEY es7-mcp
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release --bin es7-mcp

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/es7-mcp /usr/local/bin/es7-mcp
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/es7-mcp"]
