# Not run: it follows Fluent Bit's documentation. OTLP over gRPC needs version 3.2 or later.
pipeline:
  inputs:
    - name: tail
      path: /var/log/plant/*.log

  outputs:
    - name: opentelemetry
      match: "*"
      host: 127.0.0.1
      port: 4317
      grpc: on
      http2: force  # Without TLS.
      logs_body_key: $log
      retry_limit: no_limits
      # For a server on another host, with `http2: on`:
      # tls: on
      # tls.ca_file: /etc/sparsecore/authority.pem
      # header: authorization Bearer ${SPARSECORE_TOKEN}
