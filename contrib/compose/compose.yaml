# A Gitea behind Caddy with this module. Put your own name into the Caddyfile and ROOT_URL, and then:
#
#	docker compose up --build
services:
  caddy:
    build: ../..
    restart: unless-stopped
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy-data:/data # certificates, the challenge's keys, history and bans
  gitea:
    image: gitea/gitea:1
    restart: unless-stopped
    environment:
      GITEA__server__ROOT_URL: https://git.example.com/
    volumes:
      - gitea-data:/data

volumes:
  caddy-data:
  gitea-data:
