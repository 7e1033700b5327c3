# Not run: it follows Vector's documentation. For servers with --kafka-topic plant-logs.
data_dir: /var/lib/vector

sources:
  plant:
    type: file
    include: [/var/log/plant/*.log]
    read_from: beginning
    max_line_bytes: 16777216  # Vector discards a longer line, by default at 100 KiB.

sinks:
  sparsecore:
    type: kafka
    inputs: [plant]
    bootstrap_servers: kafka.example:9093
    topic: plant-logs
    # The key keeps a source's events in order, on one server. Name the field that tells your sources apart.
    key_field: host
    encoding:
      codec: text
    # A file's position moves on only once its lines are in the buffer, which outlasts a restart.
    acknowledgements:
      enabled: true
    buffer:
      type: disk
      max_size: 1073741824
      when_full: block
    message_timeout_ms: 0  # Never give up.
    tls:
      enabled: true
      ca_file: /etc/sparsecore/kafka-authority.pem
