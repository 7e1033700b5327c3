# Not run: it follows Vector's documentation.
data_dir: /var/lib/vector

sources:
  plant:
    type: file
    include: [/var/log/plant/*.log]
    read_from: beginning
    max_line_bytes: 16777216  # Vector discards a longer line, by default at 100 KiB.

transforms:
  records:
    type: remap
    inputs: [plant]
    source: '. = {"body": {"stringValue": .message}}'

sinks:
  sparsecore:
    type: http
    inputs: [records]
    uri: http://127.0.0.1:4318/v1/logs
    # A batch is an array of records, and these make an OTLP request of it.
    encoding:
      codec: json
    payload_prefix: '{"resourceLogs":[{"scopeLogs":[{"logRecords":'
    payload_suffix: '}]}]}'
    batch:
      max_events: 10000
    request:
      concurrency: 1  # Keeps each source's events in order.
    # A file's position moves on only once its lines are in the buffer, which outlasts a restart.
    acknowledgements:
      enabled: true
    buffer:
      type: disk
      max_size: 1073741824
      when_full: block
    # For a server on another host, with https in the uri:
    # tls:
    #   ca_file: /etc/sparsecore/authority.pem
    # auth:
    #   strategy: bearer
    #   token: ${SPARSECORE_TOKEN}
