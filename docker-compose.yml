# `make .env` writes the secrets. Then: docker compose up --detach --scale trainer=2

x-anomalyd: &anomalyd
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    db:
      condition: service_healthy

x-database: &database
  ANOMALYD_DATABASE_URL: postgresql://anomalyd:${POSTGRES_PASSWORD:?run make .env}@db:5432/anomalyd

x-checks: &checks
  interval: 30s
  timeout: 10s
  start_period: 60s

services:
  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: anomalyd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
      POSTGRES_DB: anomalyd
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, anomalyd]
      interval: 2s
      retries: 30

  api:
    <<: *anomalyd
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-trainer]
    environment:
      <<: *database
      ANOMALYD_ADMIN_KEY: ${ANOMALYD_ADMIN_KEY:?run make .env}
    ports:
      - ${ANOMALYD_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checks
      test: [CMD, anomalyd, health]

  trainer:
    <<: *anomalyd
    command: [trainer]
    environment: *database
    healthcheck:
      <<: *checks
      test: [CMD, anomalyd, health, --trainer]

volumes:
  database:
