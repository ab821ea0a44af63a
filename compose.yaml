# Balie in production. It needs the balie.yaml, .env and knowledge folder of `balie init` beside it.
# See docs/deployment.md.
name: balie

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-config: &config
  type: bind
  source: ./balie.yaml
  target: /business/balie.yaml
  read_only: true
  bind: {create_host_path: false}

x-database: &database
  BALIE_DATABASE_URL: postgresql://balie:${POSTGRES_PASSWORD:?put a random password in .env}@postgres:5432/balie

x-balie: &balie
  <<: *container
  init: true
  read_only: true
  tmpfs: [/tmp]
  # For a model or an MCP server on the host. Only Docker Desktop knows this name by itself.
  extra_hosts: ["host.docker.internal:host-gateway"]
  # Well over BALIE_DRAIN_SECONDS, plus the 5 s that open requests get.
  stop_grace_period: 45s

x-agent-image: &agent-image
  <<: *balie
  build: {context: ., dockerfile: deploy/Dockerfile, target: agent}

x-agent-environment: &agent-environment
  <<: *database
  BALIE_CONFIG: /business/balie.yaml
  BALIE_REDIS_URL: redis://:${REDIS_PASSWORD:?put a random password in .env}@redis:6379
  BALIE_RAG_URL: http://rag:8001
  BALIE_RAG_KEY: ${RAG_SUPPORT_KEY:?put a random key in .env}
  BALIE_DRAIN_SECONDS: "20"
  # All of .env comes in, for each ${NAME} in balie.yaml. These are not the agent's to know.
  RAG_ADMIN_KEY: ""
  QDRANT_API_KEY: ""
  GRAFANA_PASSWORD: ""

x-ready: &ready
  test:
    - CMD
    - python
    - -c
    - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/readyz")
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 1m

x-agent: &agent
  <<: *agent-image
  command: [balie, serve, agent, --host, 0.0.0.0, --port, "8000"]
  env_file: [.env]
  environment:
    <<: *agent-environment
    BALIE_ADMIN_KEY: ${BALIE_ADMIN_KEY:?put a random key in .env}
    # A proxy reaches it from one of Docker's networks, and names the client and the scheme.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
  volumes: [*config]
  networks:
    default: {aliases: [agents]}
    edge: {aliases: [agents]}
  # Not on the RAG API: webhooks are stored even while it is still fetching its models.
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck: *ready

services:
  agent:
    <<: *agent
    ports: ["127.0.0.1:${AGENT_PORT:-8000}:8000"]

  # More of the same, without the host's port. The name `agents` resolves to all of them.
  agent-replica:
    <<: *agent
    deploy:
      replicas: ${AGENT_REPLICAS:-1}

  worker:
    <<: *agent-image
    command: [balie, worker, --host, 0.0.0.0, --port, "8000"]
    env_file: [.env]
    environment:
      <<: *agent-environment
      BALIE_ADMIN_KEY: ""
    volumes: [*config]
    deploy:
      replicas: ${WORKERS:-2}
    depends_on:
      rag-key: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
      rag: {condition: service_healthy}
    healthcheck: *ready

  rag:
    <<: *balie
    build: {context: ., dockerfile: deploy/Dockerfile, target: rag}
    command: [balie, serve, rag, --host, 0.0.0.0, --port, "8001"]
    environment:
      <<: *database
      BALIE_CONFIG: /business/balie.yaml
      BALIE_ADMIN_KEY: ${RAG_ADMIN_KEY:?put a random key in .env}
      BALIE_QDRANT_URL: http://qdrant:6333
      BALIE_QDRANT_API_KEY: ${QDRANT_API_KEY:?put a random key in .env}
      # Passed on from .env if they are set there.
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      ANTHROPIC_WORKSPACE_ID:
      BALIE_MODEL:
      BALIE_JUDGE_MODEL:
      BALIE_OPENAI_BASE_URL:
      BALIE_OPENAI_API_KEY:
      BALIE_OPENAI_REASONING_EFFORT:
      BALIE_INFERENCE_THREADS:
      BALIE_LEASE_SECONDS:
      BALIE_LOG_LEVEL:
      BALIE_REQUESTS_PER_MINUTE:
      HF_ENDPOINT:
      HF_TOKEN:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
      OTEL_RESOURCE_ATTRIBUTES:
      OTEL_TRACES_SAMPLER:
      OTEL_TRACES_SAMPLER_ARG:
    volumes:
      - *config
      - {<<: *config, source: ./knowledge, target: /business/knowledge}
      - models:/cache
    ports: ["127.0.0.1:${RAG_PORT:-8001}:8001"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      qdrant: {condition: service_healthy}
    healthcheck:
      <<: *ready
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8001/readyz")
      start_period: 20m  # the first start downloads two models

  migrate:
    <<: *agent-image
    command: [balie, migrate]
    environment: *database
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  rag-key:
    <<: *agent-image
    command: [python, /opt/register_rag_key.py]
    environment:
      <<: *database
      BALIE_RAG_KEY: ${RAG_SUPPORT_KEY:?put a random key in .env}
    restart: "no"
    depends_on:
      migrate: {condition: service_completed_successfully}

  postgres:
    <<: *container
    image: postgres:17.12-alpine
    user: postgres
    # Each Balie process holds up to 12 connections.
    command: [postgres, -c, "max_connections=${POSTGRES_MAX_CONNECTIONS:-200}"]
    environment:
      POSTGRES_USER: balie
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a random password in .env}
    shm_size: 256mb
    stop_grace_period: 1m
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the temporary server that creates the database has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, balie]
      interval: 5s
      start_period: 1m

  redis:
    <<: *container
    image: redis:7.2.14-alpine
    user: redis
    # It only wakes workers, so it keeps nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put a random password in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put a random password in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  qdrant:
    <<: *container
    image: qdrant/qdrant:v1.20.2-unprivileged
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?put a random key in .env}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    healthcheck:
      test: [CMD, bash, -c, ": >/dev/tcp/127.0.0.1/6333"]  # the image has no HTTP client
      interval: 5s
      start_period: 2m

  caddy:
    <<: *container
    profiles: [https]
    image: caddy:2.11.9-alpine
    cap_add: [NET_BIND_SERVICE]
    environment:
      BALIE_PUBLIC_URL: ${BALIE_PUBLIC_URL:-https://localhost}
    ports: ["80:80", "443:443", "443:443/udp"]
    networks: [edge]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    depends_on:
      agent: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]
      interval: 10s

  prometheus:
    <<: *container
    profiles: [monitoring]
    image: prom/prometheus:v3.13.1
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, promtool, check, ready]
      interval: 10s

  grafana:
    <<: *container
    profiles: [monitoring]
    image: grafana/grafana:13.2.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put a random password in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/balie.json
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 1m

networks:
  default:
  edge:  # the public proxy shares a network with the agent APIs alone

volumes:
  postgres:
  qdrant:
  models:
  caddy:
  prometheus:
  grafana:
