# A trial on one host: a simulated plant, the server, Prometheus, and Grafana at http://127.0.0.1:3000.
#
#   docker compose -f docker/compose.yaml up
name: sparsecore

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-sparsecore: &sparsecore
  <<: *confined
  image: sparsecore:0.1.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]

services:
  # Makes the first model, unless the store has one. exfiltration is left for you to teach.
  train:
    <<: *sparsecore
    build: {context: .., dockerfile: docker/Dockerfile}
    init: true
    entrypoint: [bash, -o, pipefail, -c]
    command:
      - >-
        sparsecore models show --store /var/lib/sparsecore/store >/dev/null 2>&1 ||
        sparsecore simulate --events 40000 --attack-rate 0.05 --exclude exfiltration |
        sparsecore train - --store /var/lib/sparsecore/store --steps 600
    volumes: ["store:/var/lib/sparsecore"]

  sparsecore:
    <<: *sparsecore
    depends_on:
      train: {condition: service_completed_successfully}
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/50051"]
      interval: 5s
      start_period: 1m
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:4317:4317"]
    volumes: ["store:/var/lib/sparsecore"]

  simulator:
    <<: *sparsecore
    depends_on:
      sparsecore: {condition: service_healthy}
    restart: unless-stopped
    init: true
    entrypoint: [bash, -o, pipefail, -c]
    command:
      - >-
        sparsecore simulate --events 0 --seed 2 --rate 2662 |
        sparsecore score - --server sparsecore:50051 --shared-history >/dev/null

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../deploy/helm/sparsecore/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - metrics:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    depends_on: [prometheus]
    restart: unless-stopped
    environment:
      # Anyone who reaches the port may look, and there is no account that could change anything.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sparsecore.json
      # These would call out to the internet.
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./compose/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/sparsecore.yaml:ro
      - ../deploy/helm/sparsecore/files/dashboard.json:/etc/grafana/dashboards/sparsecore.json:ro

volumes:
  metrics:
  store:
