# Not run: it follows the Collector's documentation. The filelog receiver is in the contrib build.
receivers:
  filelog:
    include: [/var/log/plant/*.log]

exporters:
  otlp/sparsecore:
    endpoint: 127.0.0.1:4317
    timeout: 30s
    sending_queue:
      num_consumers: 1  # Keeps each source's events in order.
    tls:
      insecure: true
    # For a server on another host, instead:
    # tls:
    #   ca_file: /etc/sparsecore/authority.pem
    # headers:
    #   authorization: Bearer ${env:SPARSECORE_TOKEN}

service:
  pipelines:
    logs:
      receivers: [filelog]
      exporters: [otlp/sparsecore]
