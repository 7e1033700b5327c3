{{/* The settings that must agree with the rest of the chart. Takes the root and a role. */}}
{{- define "sparsecore.ownSettings" -}}
{{- $ := first . }}{{ $role := last . -}}
store: /var/lib/sparsecore/store
metrics-listen: 0.0.0.0:9464
{{- range include "sparsecore.listeners" $ | fromYaml }}
{{ .key }}: 0.0.0.0:{{ .port }}
{{- end }}
{{- with $.Values.syslog.allow }}
syslog-allow: {{ toJson . }}
{{- end }}
{{- with $.Values.kafka }}
{{- if ne (empty .brokers) (and (empty .topic) (empty .findingsTopic)) }}
  {{- fail "kafka.brokers goes with kafka.topic, kafka.findingsTopic or both" }}
{{- end }}
{{- $reads := and .topic (or (eq $role "replica") $.Values.primary.scores) }}
{{- $writes := and .findingsTopic (eq $role "primary") }}
{{- if or $reads $writes }}
kafka-brokers: {{ join "," .brokers | toJson }}
{{- if .existingSecret }}
kafka-properties: /run/kafka/kafka.properties
{{- end }}
{{- end }}
{{- if $reads }}
kafka-topic: {{ toJson .topic }}
kafka-group: {{ toJson .group }}
{{- end }}
{{- if $writes }}
findings-kafka-topic: {{ toJson .findingsTopic }}
{{- end }}
{{- end }}
tls-cert: /run/sparsecore/tls/tls.crt
tls-key: /run/sparsecore/tls/tls.key
{{- if $.Values.tls.clientAuthoritySecret }}
tls-client-ca: /run/sparsecore/clients/ca.crt
tls-client-cert-optional: true
{{- end }}
{{- if eq $role "replica" }}
follow: {{ include "sparsecore.name" $ }}-primary:50051
follow-tls-ca: /run/sparsecore/tls/ca.crt
follow-token-file: /run/sparsecore/tokens/replica
{{- else if $.Values.backup.enabled }}
backup-dir: /var/backups/sparsecore
{{- with $.Values.backup.every }}
backup-every: {{ . }}
{{- end }}
backup-keep: {{ int $.Values.backup.keep }}
{{- end }}
{{- end }}

{{/* A role's sparsecore.toml. JSON's strings, numbers, switches and arrays are TOML's too. */}}
{{- define "sparsecore.config" -}}
{{- $ := first . }}{{ $role := last . -}}
{{- $settings := include "sparsecore.ownSettings" . | fromYaml -}}
{{- $given := dict -}}
{{- range list $.Values.config (ternary $.Values.primary $.Values.replicas (eq $role "primary")).config -}}
  {{- range $key, $value := . }}{{ $_ := set $given $key $value }}{{ end -}}
{{- end -}}
{{- range $key, $value := $given -}}
  {{- if regexMatch "^(store|identity|(.*-)?listen|(follow|tls|syslog|backup|(findings-)?kafka)(-.*)?)$" $key -}}
    {{- fail (printf "the chart sets %s; take it out of config, and see values.yaml for what governs it" $key) -}}
  {{- end -}}
  {{- if and (eq $role "replica") (hasPrefix "findings-syslog" $key) -}}
    {{- fail (printf "the SIEM would get findings twice; move %s to primary.config" $key) -}}
  {{- end -}}
  {{- $_ := set $settings $key $value -}}
{{- end -}}
{{- range $key, $value := $settings -}}
{{ $key }} = {{ toJson $value }}
{{ end -}}
{{- range $name, $identity := include "sparsecore.identities" $ | fromYaml }}
[identity.{{ $name }}]
rights = {{ toJson .rights }}
{{- if not .certificateName }}
token-file = "/run/sparsecore/tokens/{{ $name }}"
{{- else if $.Values.tls.clientAuthoritySecret }}
certificate-name = {{ toJson .certificateName }}
{{- else }}
  {{- fail (printf "the identity %s has a certificateName, so set tls.clientAuthoritySecret" $name) }}
{{- end }}
{{ end -}}
{{- end }}

{{/*
`replica` is there with no replicas too, so that adding the first does not restart the primary. A
replica passes a certificate's call on as its own, so it needs what those may do at a replica.
*/}}
{{- define "sparsecore.identities" -}}
{{- $rights := list "follow" -}}
{{- range .Values.identities -}}
  {{- if and .certificateName (has "admin" .rights) -}}
    {{- $rights = concat $rights (list "read" "feedback") -}}
  {{- else if .certificateName -}}
    {{- $rights = concat $rights (without .rights "score") -}}
  {{- end -}}
{{- end -}}
{{ merge (dict "replica" (dict "rights" (uniq $rights))) (.Values.identities | default dict) | toYaml }}
{{- end }}
