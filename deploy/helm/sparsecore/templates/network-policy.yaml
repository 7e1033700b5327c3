{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $listeners := include "sparsecore.listeners" . | fromYaml }}
{{- $syslog := omit $listeners "grpc" "http" "otlp" }}
{{- if and (hasKey (.Values.primary.config | default dict) "findings-syslog") (not $policy.egress) }}
  {{- fail "the network policy would keep findings from the SIEM; let them out in networkPolicy.egress" }}
{{- end }}
{{- if and .Values.kafka.brokers (not $policy.egress) }}
  {{- fail "the network policy would keep the servers from Kafka; let them out in networkPolicy.egress" }}
{{- end }}
# A rule with no peers would let everyone in, so each is left out if its list is empty.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "sparsecore.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "sparsecore.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: &servers
        - podSelector:
            matchLabels: {{- include "sparsecore.selector" . | nindent 14 }}
      ports: [{port: 50051}]
    {{- with $policy.clients }}
    - from: {{ toJson . }}
      ports:
        {{- range pick $listeners "grpc" "http" "otlp" }}
        - {port: {{ .port }}}
        {{- end }}
    {{- end }}
    {{- with $policy.scrapers }}
    - from: {{ toJson . }}
      ports: [{port: 9464}]
    {{- end }}
    {{- if $syslog }}
    - from:
        {{- range .Values.syslog.allow }}
        - ipBlock: {cidr: {{ . }}}
        {{- end }}
        {{- /* Some network plugins match no pod by its address. The server still checks it. */}}
        {{- with $policy.clients }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        {{- range $syslog }}
        - {port: {{ .port }}, protocol: {{ .protocol }}}
        {{- end }}
    {{- end }}
  egress:
    - to: *servers
      ports: [{port: 50051}]
    # To any address, because a cluster's DNS may be a pod, a node or neither.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- with $policy.egress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
