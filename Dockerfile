# Caddy's own image, with this module in its binary.
FROM caddy:2.11.9-builder AS builder
WORKDIR /src
COPY . .
RUN xcaddy build v2.11.9 --with github.com/caddyrobots/caddy-robots@v0.0.0=.

FROM caddy:2.11.9
COPY --from=builder /src/caddy /usr/bin/caddy
