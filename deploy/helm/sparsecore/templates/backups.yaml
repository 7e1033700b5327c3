{{- if and .Values.backup.restore (not .Values.backup.enabled) }}
  {{- fail "backup.restore reads the backups' volume, so set backup.enabled" }}
{{- end }}
{{- if and .Values.backup.enabled (not .Values.backup.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "sparsecore.metadata" (list . "-backups") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec: {{- include "sparsecore.claim" .Values.backup.storage | nindent 2 }}
{{- end }}
