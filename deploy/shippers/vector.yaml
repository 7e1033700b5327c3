# Not run: it follows Vector's documentation. The syslog listener takes lines with no header too.
sources:
  plant:
    type: file
    include: [/var/log/plant/*.log]

sinks:
  sparsecore:
    type: socket
    inputs: [plant]
    mode: tcp
    address: 127.0.0.1:5514
    encoding:
      codec: text
    framing:
      method: newline_delimited
    # For a server on another host, at its --syslog-tls address:
    # tls:
    #   enabled: true
    #   ca_file: /etc/sparsecore/authority.pem
