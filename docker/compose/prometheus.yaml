global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # The rules and the dashboard know the job by this name.
  - job_name: sparsecore
    static_configs:
      - targets: ["sparsecore:9464"]
