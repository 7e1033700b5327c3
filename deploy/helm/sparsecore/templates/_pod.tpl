{{/* What the server's container and the one that restores have in common. */}}
{{- define "sparsecore.container" -}}
image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A role's pod spec. Takes the root and the role. */}}
{{- define "sparsecore.pod" -}}
{{- $ := first . }}{{ $role := last . -}}
{{- $name := include "sparsecore.name" $ -}}
{{- $resources := (ternary $.Values.primary $.Values.replicas (eq $role "primary")).resources -}}
{{- $backups := and (eq $role "primary") $.Values.backup.enabled -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: 40
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "sparsecore.selector" $ | nindent 8 }}
{{- if and $backups $.Values.backup.restore }}
initContainers:
  - name: restore
    {{- include "sparsecore.container" $ | nindent 4 }}
    command: [sh, -c, {{ $.Files.Get "files/restore.sh" | toJson }}, restore, {{ int $.Values.backup.restore | quote }}]
    resources: {{ toJson $resources }}
    volumeMounts:
      - {name: data, mountPath: /var/lib/sparsecore}
      - {name: backups, mountPath: /var/backups/sparsecore, readOnly: true}
      - {name: tmp, mountPath: /tmp}
{{- end }}
containers:
  - name: sparsecore
    {{- include "sparsecore.container" $ | nindent 4 }}
    args: [serve, --config, /etc/sparsecore/sparsecore.toml]
    env: {{ toJson $.Values.extraEnv }}
    resources: {{ toJson $resources }}
    ports:
      - {name: metrics, containerPort: 9464}
      {{- range $port, $_ := include "sparsecore.listeners" $ | fromYaml }}
      - {name: {{ $port }}, containerPort: {{ .port }}, protocol: {{ .protocol }}}
      {{- end }}
    {{- /* On the metrics' port, because kubelet's gRPC probe does not speak TLS. */}}
    startupProbe:
      tcpSocket: {port: metrics}
      periodSeconds: 2
      failureThreshold: 300
    livenessProbe:
      httpGet: {port: metrics, path: /metrics}
      periodSeconds: 20
      timeoutSeconds: 15
      failureThreshold: 6
    readinessProbe:
      httpGet: {port: metrics, path: /ready}
      periodSeconds: 3
      timeoutSeconds: 3
    lifecycle:
      {{- /* Nodes go on sending new connections for a moment after a pod is told to stop. */}}
      preStop:
        exec: {command: [sleep, "5"]}
    volumeMounts:
      - {name: data, mountPath: /var/lib/sparsecore}
      - {name: tmp, mountPath: /tmp}
      - {name: config, mountPath: /etc/sparsecore, readOnly: true}
      - {name: secrets, mountPath: /run/sparsecore, readOnly: true}
      {{- if $backups }}
      - {name: backups, mountPath: /var/backups/sparsecore}
      {{- end }}
      {{- if $.Values.kafka.existingSecret }}
      - {name: kafka, mountPath: /run/kafka, readOnly: true}
      {{- end }}
      {{- with $.Values.extraVolumeMounts }}{{ toYaml . | nindent 6 }}{{ end }}
volumes:
  - {name: tmp, emptyDir: {}}
  - {name: config, configMap: {name: {{ $name }}-{{ $role }}}}
  - name: secrets
    projected:
      defaultMode: 288  # 0440
      sources:
        - secret:
            name: {{ include "sparsecore.tlsSecret" $ | quote }}
            items:
              {{- range list "tls.crt" "tls.key" "ca.crt" }}
              - {key: {{ . }}, path: tls/{{ . }}}
              {{- end }}
        - secret:
            name: {{ include "sparsecore.tokenSecret" $ | quote }}
            items:
              {{- range $identity, $_ := include "sparsecore.identities" $ | fromYaml }}
              {{- if not .certificateName }}
              - {key: {{ quote $identity }}, path: tokens/{{ $identity }}}
              {{- end }}
              {{- end }}
        {{- with $.Values.tls.clientAuthoritySecret }}
        - secret:
            name: {{ quote . }}
            items: [{key: ca.crt, path: clients/ca.crt}]
        {{- end }}
  {{- if $backups }}
  - name: backups
    persistentVolumeClaim:
      claimName: {{ $.Values.backup.existingClaim | default (print $name "-backups") | quote }}
  {{- end }}
  {{- with $.Values.kafka.existingSecret }}
  - name: kafka
    projected:
      defaultMode: 288  # 0440
      sources: [{secret: {name: {{ quote . }}}}]
  {{- end }}
  {{- with $.Values.extraVolumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
