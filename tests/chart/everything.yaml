# Values that turn on all that the defaults leave off.
image: {repository: registry.example/sparsecore, tag: candidate}
config: {alert-days: 7.5, max-queue-events: 2000000, anonymous-scoring: false}
primary:
  scores: false
  config: {findings-file: /scratch/findings.jsonl, require-approval: true, ignore-field: [pid, "a \"b\" <c>"]}
  storage: {className: fast}
  service: {type: NodePort, annotations: {example/pool: office}}
replicas: {count: 2, config: {threads: 1}}
service: {type: LoadBalancer, annotations: {example/pool: plant}}
syslog: {allow: [192.0.2.0/24], udp: true}
tls: {extraNames: [sparsecore.example], extraAddresses: [192.0.2.10], clientAuthoritySecret: clients}
identities:
  relay: {rights: [score, feedback], certificateName: relay}
networkPolicy:
  clients: [{ipBlock: {cidr: 192.0.2.0/24}}]
  egress: [{to: [{ipBlock: {cidr: 198.51.100.7/32}}], ports: [{port: 1514}]}]
monitoring: {serviceMonitor: true, rules: true, dashboard: true, labels: {release: prometheus}}
pod:
  nodeSelector: {kubernetes.io/os: linux}
  imagePullSecrets: [{name: registry}]
podAnnotations: {example/owner: security}
podLabels: {example/zone: control}
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: scratch, emptyDir: {}}]
extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
