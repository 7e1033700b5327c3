# docs/kubernetes.md explains these. values.schema.json refuses a key that is not here.

image:
  repository: sparsecore
  tag: ""  # By default the chart's appVersion. Give each rebuilt image a new one.
  pullPolicy: IfNotPresent

# Keys of `sparsecore serve --config` for every server, such as `backend` or `alert-days`. The chart
# sets those for the store, the listeners, Kafka, TLS, identities, following and backups.
config:
  # The server counts the node's cores, not its share of them, so keep this near the CPU request.
  threads: 2

# The one server that owns the store and trains.
primary:
  # With false, senders go only to the replicas, and the primary's cores are left to training.
  scores: true
  # Keys for it alone. Findings leave from here: `findings-syslog: tcp://siem.example:514`.
  config:
    train-threads: 2
  # A limit on CPU would throttle scoring whenever a job has used up the quota.
  resources:
    requests: {cpu: 2, memory: 1Gi}
    limits: {memory: 4Gi}
  # Kubernetes can't change these in a StatefulSet once it is made.
  storage: {size: 10Gi, className: ""}
  # For administration and for reading findings. Open it up for those who do so from outside.
  service: {type: ClusterIP, annotations: {}}

replicas:
  count: 0
  config: {}
  resources:
    requests: {cpu: 2, memory: 512Mi}
    limits: {memory: 3Gi}
  storage: {size: 4Gi, className: ""}

# Where senders connect. It keeps each sender's address on one server.
service:
  type: ClusterIP
  annotations: {}

otlp:
  enabled: true

# The web page, the calls as JSON, and OTLP/HTTP.
http:
  enabled: false

syslog:
  # Syslog has no tokens, so it is off until its senders' IPv4 networks are named, each with its
  # length: [192.0.2.0/24, 198.51.100.7/32].
  allow: []
  tls: true
  # These two are not encrypted.
  tcp: true
  udp: false

kafka:
  brokers: []  # Such as [kafka-0.kafka:9093]. Let them out in networkPolicy.egress.
  # The servers that score share its partitions, so have at least as many of those as of them.
  topic: ""
  group: sparsecore
  findingsTopic: ""  # The primary writes to it, for the replicas too.
  # A Secret with the key kafka.properties, and any files that it names under /run/kafka.
  existingSecret: ""

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes one. It must be valid for the
  # primary's Service by its short name. By default the chart makes an authority and a certificate.
  existingSecret: ""
  # More names and addresses for the certificate that the chart makes.
  extraNames: []
  extraAddresses: []
  # A Secret whose ca.crt signs clients' certificates, for identities with a certificateName.
  # With it, every sender of syslog over TLS needs such a certificate too.
  clientAuthoritySecret: ""

# Who may call. Each has a token, unless it has a certificateName. The chart adds `replica`.
identities:
  admin: {rights: [admin]}
  shipper: {rights: [score]}
  siem: {rights: [read]}

tokens:
  # A Secret with a key for each of those, and for `replica`. By default the chart makes one.
  existingSecret: ""

backup:
  enabled: true
  every: 24h  # With "", only when asked.
  keep: 7
  # A claim that is best on other disks than the store's. The chart's own outlasts the release.
  existingClaim: ""
  storage: {size: 20Gi, className: ""}
  # A backup's id puts it in the store's place before the primary starts, once. 0 is none.
  restore: 0

networkPolicy:
  enabled: true
  # Peers, as in a NetworkPolicy, that may reach gRPC, HTTP and OTLP. By default, this namespace's pods.
  clients:
    - podSelector: {}
  # Those that may read the metrics.
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # More egress rules, as to the SIEM. Otherwise a server reaches only DNS and the other servers.
  egress: []

monitoring:
  # These two need the Prometheus operator.
  serviceMonitor: false
  rules: false
  # A ConfigMap for the sidecar of Grafana's chart.
  dashboard: false
  # For all three, such as `release: kube-prometheus-stack`, by which the operator may select them.
  labels: {}

# Fields of every pod's spec, merged over the chart's: nodeSelector, tolerations, imagePullSecrets...
pod: {}
podAnnotations: {}
podLabels: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
