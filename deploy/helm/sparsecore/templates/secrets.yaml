{{- $name := include "sparsecore.name" . }}
{{- $namespace := .Release.Namespace }}

{{- if not .Values.tls.existingSecret }}
{{- /* The authority is kept, and signs a fresh certificate at each upgrade. No pod mounts its key. */}}
{{- $kept := (lookup "v1" "Secret" $namespace (print $name "-tls")).data | default dict }}
{{- $authority := dict }}
{{- if hasKey $kept "ca.key" }}
  {{- $authority = buildCustomCert (get $kept "ca.crt") (get $kept "ca.key") }}
{{- else }}
  {{- $authority = genCA (print $name " authority") 7300 }}
{{- end }}
{{- $names := append .Values.tls.extraNames "localhost" }}
{{- range list $name (print $name "-primary") (print "*." $name "-pods") }}
  {{- $svc := print . "." $namespace ".svc" }}
  {{- $names = concat $names (list . (print . "." $namespace) $svc (print $svc ".cluster.local")) }}
{{- end }}
{{- $server := genSignedCert $name (append .Values.tls.extraAddresses "127.0.0.1") $names 730 $authority }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "sparsecore.metadata" (list . "-tls") | nindent 2 }}
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $authority.Cert }}
  ca.key: {{ b64enc $authority.Key }}
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}
{{- end }}

{{- if not .Values.tokens.existingSecret }}
{{- $kept := (lookup "v1" "Secret" $namespace (print $name "-tokens")).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "sparsecore.metadata" (list . "-tokens") | nindent 2 }}
data:
  {{- range $identity, $_ := include "sparsecore.identities" . | fromYaml }}
  {{- if not .certificateName }}
  {{ quote $identity }}: {{ dig $identity (randAlphaNum 48 | b64enc) $kept | quote }}
  {{- end }}
  {{- end }}
{{- end }}
