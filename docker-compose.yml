# Production on one host. docs/deployment.md explains the three secrets, which have no defaults.
name: linsep

x-linsep: &linsep
  build: .
  init: true
  restart: unless-stopped
  environment: &settings
    LINSEP_DATABASE_URL: postgresql://linsep:${POSTGRES_PASSWORD:?put it in .env}@postgres:5432/linsep
    LINSEP_BROKER_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
    LINSEP_LOG_FORMAT: ${LINSEP_LOG_FORMAT:-json}
    # From .env. One that is empty keeps its default.
    LINSEP_LOG_LEVEL: ${LINSEP_LOG_LEVEL:-}
    LINSEP_LEASE_SECONDS: ${LINSEP_LEASE_SECONDS:-}
    LINSEP_WEBHOOK_HOSTS: ${LINSEP_WEBHOOK_HOSTS:-}
    LINSEP_MAX_WORK_HOURS: ${LINSEP_MAX_WORK_HOURS:-}
    LINSEP_MAX_QUICK_SECONDS: ${LINSEP_MAX_QUICK_SECONDS:-}
    LINSEP_MAX_MEMORY_MB: ${LINSEP_MAX_MEMORY_MB:-}
    LINSEP_MAX_BODY_MB: ${LINSEP_MAX_BODY_MB:-}
    LINSEP_MAX_JSON_MB: ${LINSEP_MAX_JSON_MB:-}
    LINSEP_MAX_QUEUED_JOBS: ${LINSEP_MAX_QUEUED_JOBS:-}
    LINSEP_MAX_REQUESTS_PER_MINUTE: ${LINSEP_MAX_REQUESTS_PER_MINUTE:-}
    LINSEP_MAX_WAITING_CLIENTS: ${LINSEP_MAX_WAITING_CLIENTS:-}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *linsep
  healthcheck:
    test: [CMD, linsep, health]
    interval: 60s
    timeout: 20s
    start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: linsep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, linsep]
      interval: 5s
      retries: 12

  # Its messages only wake workers, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

  migrate:
    <<: *linsep
    command: [linsep, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *linsep
    command: [linsep, api, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      LINSEP_ADMIN_KEY: ${LINSEP_ADMIN_KEY:?put it in .env}
    ports: ["${LINSEP_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, linsep, health, --url, "http://127.0.0.1:8000"]
      interval: 30s
      timeout: 20s
      start_period: 30s

  quick:
    <<: *worker
    command: [linsep, worker, --lane, quick]

  train:
    <<: *worker
    command: [linsep, worker, --lane, train]

  count:
    <<: *worker
    command: [linsep, worker, --lane, count]

volumes:
  postgres:
