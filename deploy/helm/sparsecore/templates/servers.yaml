{{- range $role, $values := dict "primary" .Values.primary "replica" .Values.replicas }}
{{- $config := include "sparsecore.config" (list $ $role) }}
{{- $pod := include "sparsecore.pod" (list $ $role) | fromYaml }}
{{- with $pod.Error }}{{ fail . }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "sparsecore.metadata" (list $ (print "-" $role)) | nindent 2 }}
data:
  sparsecore.toml: | {{- $config | trim | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "sparsecore.metadata" (list $ (print "-" $role)) | nindent 2 }}
spec:
  replicas: {{ if eq $role "primary" }}1{{ else }}{{ int $values.count }}{{ end }}
  serviceName: {{ include "sparsecore.name" $ }}-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "sparsecore.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "sparsecore.selector" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
        {{- with $.Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        {{- /* The file is read once, so a change needs new pods. Secrets are read again. */}}
        checksum/config: {{ sha256sum $config | quote }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec: {{- mergeOverwrite $pod ($.Values.pod | default dict) | toYaml | nindent 6 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "sparsecore.claim" $values.storage | nindent 8 }}
{{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "sparsecore.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "sparsecore.selector" . | nindent 6 }}
