{{/* Short enough for a suffix, and for the hash that a StatefulSet adds in its pods' labels. */}}
{{- define "sparsecore.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-sparsecore") (contains "sparsecore" .Release.Name) -}}
{{- if gt (len $name) 44 }}{{ fail (printf "the name %s is over 44 characters; give the release a shorter one" $name) }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "sparsecore.selector" -}}
app.kubernetes.io/name: sparsecore
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root, a suffix for the name, and optionally more labels. */}}
{{- define "sparsecore.metadata" -}}
{{- $ := first . -}}
name: {{ include "sparsecore.name" $ }}{{ index . 1 }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "sparsecore.selector" $ | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
  {{- range slice . 2 }}{{ with . }}{{ toYaml . | nindent 2 }}{{ end }}{{ end }}
{{- end }}

{{- define "sparsecore.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (print (include "sparsecore.name" .) "-tls") }}
{{- end }}

{{- define "sparsecore.tokenSecret" -}}
{{ .Values.tokens.existingSecret | default (print (include "sparsecore.name" .) "-tokens") }}
{{- end }}

{{/* The spec of a claim, from a `storage` of the values. */}}
{{- define "sparsecore.claim" -}}
accessModes: [ReadWriteOnce]
resources:
  requests: {storage: {{ .size }}}
{{- with .className }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}

{{/* The ways in that are on, by port name: the one list behind the settings, the pods, the Service and the policy. */}}
{{- define "sparsecore.listeners" -}}
grpc: {key: listen, port: 50051, protocol: TCP}
{{- if .Values.otlp.enabled }}
otlp: {key: otlp-listen, port: 4317, protocol: TCP}
{{- end }}
{{- if .Values.http.enabled }}
http: {key: http-listen, port: 4318, protocol: TCP}
{{- end }}
{{- with .Values.syslog }}
{{- if and .allow .tls }}
syslog-tls: {key: syslog-tls, port: 6514, protocol: TCP}
{{- end }}
{{- if and .allow .tcp }}
syslog-tcp: {key: syslog-tcp, port: 5514, protocol: TCP}
{{- end }}
{{- if and .allow .udp }}
{{- /* Not 5514 too: a patch merges ports by their number alone, so an upgrade would lose one. */}}
syslog-udp: {key: syslog-udp, port: 5515, servicePort: 514, protocol: UDP}
{{- end }}
{{- end }}
{{- end }}
