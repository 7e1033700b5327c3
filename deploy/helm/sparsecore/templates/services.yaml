{{- if not (or .Values.primary.scores .Values.replicas.count) }}
  {{- fail "no server would score; raise replicas.count, or set primary.scores" }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- include "sparsecore.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  # A source's history is on one server, so its sender must come back to that one.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
  {{- if ne .Values.service.type "ClusterIP" }}
  # Keeps the sender's address, which the affinity, syslog.allow and the audit log go by.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "sparsecore.selector" . | nindent 4 }}
    {{- if not .Values.primary.scores }}
    app.kubernetes.io/component: replica
    {{- end }}
  ports:
    {{- range $name, $_ := include "sparsecore.listeners" . | fromYaml }}
    - {name: {{ $name }}, port: {{ .servicePort | default .port }}, targetPort: {{ $name }}, protocol: {{ .protocol }}}
    {{- end }}
---
# For replicas, administration, and readers of findings.
apiVersion: v1
kind: Service
metadata: {{- include "sparsecore.metadata" (list . "-primary") | nindent 2 }}
  annotations: {{ toJson .Values.primary.service.annotations }}
spec:
  type: {{ .Values.primary.service.type }}
  {{- if ne .Values.primary.service.type "ClusterIP" }}
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "sparsecore.selector" . | nindent 4 }}
    app.kubernetes.io/component: primary
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
# Gives each pod a name, and lists them all for Prometheus.
apiVersion: v1
kind: Service
metadata: {{- include "sparsecore.metadata" (list . "-pods" (dict "app.kubernetes.io/component" "pods")) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "sparsecore.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
