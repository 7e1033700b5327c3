# Not run: it follows Fluent Bit's documentation, for version 3.2 or later. Create
# /var/lib/fluent-bit first.
service:
  storage.path: /var/lib/fluent-bit/storage
  storage.sync: full
  scheduler.cap: 30  # Seconds between retries, at most.

pipeline:
  inputs:
    - name: tail
      path: /var/log/plant/*.log
      # Go on after a restart from the last line that was read, and miss none of a new file.
      db: /var/lib/fluent-bit/plant.db
      read_from_head: on
      # Lines wait on disk. The output has no storage.total_limit_size, which drops the oldest.
      storage.type: filesystem
      # Otherwise one line over 32 KiB stops the reading of its file.
      buffer_max_size: 16M
      skip_long_lines: on

  outputs:
    - name: opentelemetry
      match: "*"
      host: 127.0.0.1
      port: 4318
      logs_uri: /v1/logs
      # Over gRPC, versions before 4.2.3 take a refusal for success and lose every record.
      http2: off
      logs_body_key: $log
      workers: 1
      retry_limit: no_limits
      # For a server on another host:
      # tls: on
      # tls.ca_file: /etc/sparsecore/authority.pem
      # header: authorization Bearer ${SPARSECORE_TOKEN}
