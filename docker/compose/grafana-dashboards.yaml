apiVersion: 1
providers:
  - name: sparsecore
    type: file
    options:
      path: /etc/grafana/dashboards
