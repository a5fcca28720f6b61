# Veche and its servers on one machine, for trying it out: `docker compose up --build`.
# Nothing here is encrypted or has a real password, so ports are published on loopback only.
name: veche

x-veche: &veche
  build: .
  environment:
    VECHE_METRICS_PORT: "9464"
    VECHE_KAFKA: kafka:19092
    VECHE_POSTGRES: postgresql://veche:veche@postgres/veche
    VECHE_QDRANT: http://qdrant:6333
    VECHE_TEAM: ${VECHE_TEAM:-research}
    VECHE_MODEL_URL: ${VECHE_MODEL_URL:-}
    VECHE_MODEL: ${VECHE_MODEL:-}
    VECHE_MODEL_KEY: ${VECHE_MODEL_KEY:-}

services:
  setup:
    <<: *veche
    command: [setup]
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }

  worker: &daemon
    <<: *veche
    command: [worker]
    restart: unless-stopped
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 10s
      start_period: 2m
    depends_on:
      setup: { condition: service_completed_successfully }
      qdrant: { condition: service_started }

  api:
    <<: *daemon
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8080:8080"]

  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 1m

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: veche
      POSTGRES_PASSWORD: veche
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the temporary server of the first start listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, veche]
      interval: 5s
      start_period: 1m

  qdrant:
    image: qdrant/qdrant:v1.21.0
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    configs:
      - { source: prometheus, target: /etc/prometheus/prometheus.yml }
    volumes: ["./helm/alerts.yaml:/etc/prometheus/alerts.yaml:ro"]

  grafana:
    image: grafana/grafana:12.3.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/veche-pipeline.json
    configs:
      - { source: grafana-sources, target: /etc/grafana/provisioning/datasources/veche.yaml }
      - { source: grafana-dashboards, target: /etc/grafana/provisioning/dashboards/veche.yaml }
    volumes: ["./helm/dashboards:/dashboards:ro"]

configs:
  prometheus:
    content: |
      global: { scrape_interval: 15s, evaluation_interval: 15s }
      rule_files: [alerts.yaml]
      scrape_configs:
        - job_name: veche
          # One address for each copy, after `docker compose up --scale worker=3`.
          dns_sd_configs: [{ names: [worker, api], type: A, port: 9464 }]
  grafana-sources:
    content: |
      apiVersion: 1
      datasources: [{ name: Prometheus, type: prometheus, access: proxy, url: "http://prometheus:9090", isDefault: true }]
  grafana-dashboards:
    content: |
      apiVersion: 1
      providers: [{ name: veche, options: { path: /dashboards } }]

volumes:
  kafka:
  postgres:
  qdrant:
