{{- $labels := .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "sparsecore.metadata" (list . "" $labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "sparsecore.selector" . | nindent 6 }}
      app.kubernetes.io/component: pods
  endpoints:
    - port: metrics
      interval: 15s
      # The job that the rules name, and an instance that outlasts a pod's address.
      relabelings:
        - {action: replace, targetLabel: job, replacement: sparsecore}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "sparsecore.metadata" (list . "" $labels) | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "sparsecore.metadata" (list . "-dashboard" $labels (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  sparsecore.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
