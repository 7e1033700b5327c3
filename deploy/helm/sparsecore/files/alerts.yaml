# Prometheus rules for servers that are scraped as the job `sparsecore`, at least every 30 seconds.
# The label `namespace`, if there is one, tells one primary with its replicas from another.
# `critical` means that attacks may be going unseen now.
groups:
  - name: sparsecore-scoring
    rules:
      - alert: SparseCoreDown
        expr: up{job="sparsecore"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read the end of its log, which names the cause, and start it again.

      - alert: SparseCoreAbsent
        expr: absent(up{job="sparsecore"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus knows no SparseCore server.
          action: Check that the pods are scheduled, and that the scrape job is named sparsecore.

      # By the wait, because a large request takes over 10 ms on an idle server too.
      - alert: SparseCoreFallingBehind
        expr: |
          histogram_quantile(0.99, rate(sparsecore_latency_seconds_bucket{stage="queue"}[5m])) > 0.01
          and rate(sparsecore_latency_seconds_count{stage="queue"}[5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of requests wait more than 10 ms for their turn on {{ $labels.instance }}.
          action: Give it more cores and threads, or spread the senders over more replicas.

      - alert: SparseCoreRequestsFailing
        expr: rate(sparsecore_errors_total{cause!="bad_event"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Requests to {{ $labels.instance }} keep failing: {{ $labels.cause }}."
          action: If its queue is full, add capacity. Otherwise look for denials in the audit log, and for the error in the sender's log.

      # Not `tls`: a load balancer's check of the port is a failed handshake too.
      - alert: SparseCoreSyslogDropped
        expr: rate(sparsecore_syslog_dropped_total{cause!="tls"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps dropping syslog: {{ $labels.cause }}."
          action: For overflow, send by TCP or add capacity. For not_allowed, add the sender to syslog-allow, or stop it.

      - alert: SparseCoreEventsUnreadable
        expr: |
          rate(sparsecore_errors_total{cause="bad_event"}[5m])
            > ignoring (cause) 0.01 * rate(sparsecore_events_total[5m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the events that reach {{ $labels.instance }} can't be read.
          action: Run a sample through `sparsecore parse`, which says why, and correct the sender.

  - name: sparsecore-sources
    rules:
      - alert: SparseCoreNoEvents
        expr: |
          sum by (namespace) (rate(sparsecore_events_total[10m])) == 0
          and sum by (namespace) (increase(sparsecore_events_total[3d])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server has scored an event for 15 minutes.
          action: Check the log shippers, their credentials, and the network between them and the servers.

      # A source that has moved to another replica is not silent. When all are, NoEvents says it once:
      # `for` outlasts a scrape, so that these don't fire just before it holds.
      - alert: SparseCoreSourceSilent
        expr: |
          min by (namespace, source) (sparsecore_source_silence_seconds)
            > max by (namespace, source) (sparsecore_source_silence_limit_seconds)
          unless on (namespace) sum by (namespace) (rate(sparsecore_events_total[10m])) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.source | printf "%q" }} has sent nothing for {{ $value | humanizeDuration }}.
          action: Check the device and its shipper. If no stop was planned, treat it as an incident, since intruders turn logging off.

      - alert: SparseCoreTooManySources
        expr: sparsecore_known_sources >= (sparsecore_known_sources_limit > 0)
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} watches as many sources for silence as it may."
          action: Raise max-known-sources, or make fewer sources with source-from.

      - alert: SparseCoreKafkaBehind
        expr: |
          sparsecore_kafka_paused == 1
          or sparsecore_kafka_lag_messages
            > ignoring (outcome) (100 + 60 * rate(sparsecore_kafka_messages_total{outcome="scored"}[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is over a minute behind its Kafka partitions, or has paused."
          action: If it has paused, its log says why. Otherwise add replicas, up to one for each partition.

  - name: sparsecore-findings
    rules:
      - alert: SparseCoreFindingsStuck
        expr: sparsecore_findings_backlog > 0 and rate(sparsecore_findings_sent_total[5m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Findings from {{ $labels.instance }} are not reaching the output {{ $labels.output }}.
          action: Mend the destination, which the log names. The findings are kept, and follow by themselves.

      # Not `watch`: anyone may ask for findings that are long gone.
      - alert: SparseCoreFindingsLost
        expr: |
          increase(sparsecore_findings_missed_total{output!="watch"}[15m]) > 0
          or increase(sparsecore_findings_alerts_total{outcome="dropped"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Alerts on {{ $labels.instance }} will never reach the SIEM.
          action: Read them with `sparsecore alerts`. If an output was down for long, raise keep-findings.

      - alert: SparseCoreWritesFailing
        expr: |
          rate(sparsecore_journal_failed_writes_total[5m]) > 0
          or rate(sparsecore_findings_failed_writes_total[5m]) > 0
          or rate(sparsecore_audit_failed_writes_total[5m]) > 0
          or sparsecore_store_writable == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} can't write its store or its audit log."
          action: Free some space or enlarge the volume. Writes resume by themselves; a restart would lose what is waiting.

  - name: sparsecore-model
    rules:
      # Quiet while a new installation learns what is normal, but not when one has lost its store.
      - alert: SparseCoreNoModel
        expr: |
          sparsecore_model_version == 0 and on (namespace) (
            max by (namespace) (max_over_time(sparsecore_model_version[1d])) > 0
            or min by (namespace) (sparsecore_normal_learning_progress_ratio) == 1
              and sum by (namespace) (sparsecore_jobs_unfinished) == 0)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no model, so nothing alerts."
          action: If the store was lost, restore a backup. Otherwise see `sparsecore normal status`, and approve or import a version.

      - alert: SparseCoreDrift
        expr: |
          sparsecore_drift_ratio > 0.05 and increase(sparsecore_events_total[1h]) > 1000
          unless on (namespace) sparsecore_normal_learning_progress_ratio < 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the events on {{ $labels.instance }} are unusual, where 1% should be."
          action: Read the novel findings. If the plant has changed and is not under attack, run `sparsecore normal learn`, then review `sparsecore normal held`.

      - alert: SparseCoreUnknownLogs
        expr: |
          rate(sparsecore_unknown_kind_events_total[15m]) > 0.01 * rate(sparsecore_events_total[15m])
          unless on (namespace) sparsecore_normal_learning_progress_ratio < 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the events on {{ $labels.instance }} are of a kind that the model does not protect.
          action: Find the finding with unknown_kind. The server learns that log by itself; `sparsecore normal status` shows how far it is.

      - alert: SparseCoreModelLoadFailed
        expr: increase(sparsecore_model_load_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load a version, and kept the one that it had."
          action: The log says why. If the version is damaged, activate another or restore a backup.

      - alert: SparseCoreJobFailed
        expr: increase(sparsecore_jobs_total{outcome="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A training job on {{ $labels.instance }} failed.
          action: "`sparsecore jobs list` says why. Its feedback is still pending, for `sparsecore jobs start`."

      - alert: SparseCoreApprovalWaiting
        expr: sparsecore_model_awaiting_version > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Version {{ $value }} waits for approval, and one has for a day.
          action: Read `sparsecore models show` for it, then `models approve` or `models delete` it.

  - name: sparsecore-upkeep
    rules:
      - alert: SparseCoreReplicaDisconnected
        expr: sparsecore_replica_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} can't reach the primary. It keeps the model that it has, and holds its findings back."
          action: Check that the primary runs. If it does, the replica's log tells whether the network, TLS or its token is at fault.

      - alert: SparseCoreReplicaBehind
        expr: sparsecore_replica_current == 0 and sparsecore_replica_connected == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lacks the primary's model, budget or mutes."
          action: Its log says what it refused. Check its disk, and that its release is no older than the primary's.

      - alert: SparseCoreBackupOverdue
        expr: |
          time() - sparsecore_backup_last_success_timestamp_seconds
            > 2 * (sparsecore_backup_interval_seconds > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has missed its backups."
          action: Run `sparsecore backup create`, which names the cause. Check the space in backup-dir.

      - alert: SparseCoreCertificateExpiring
        expr: sparsecore_tls_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The certificate of {{ $labels.instance }} has less than 14 days left.
          action: Replace its files; no restart is needed. If the chart made it, any `helm upgrade` renews it.

      - alert: SparseCoreCertificateBroken
        expr: sparsecore_tls_stale == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The TLS files of {{ $labels.instance }} are broken. It uses earlier ones, and would not start again.
          action: Put a matching certificate and key in place before any restart. The log says what is wrong.

      - alert: SparseCoreCardFailing
        expr: sparsecore_device_up == 0 or increase(sparsecore_device_faults_total[30m]) > 2.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Card {{ $labels.device }} of {{ $labels.instance }} is out of service, or keeps faulting.
          action: The CPU scores in its place, so watch the latency. Read CANN's code in the log, and run `npu-smi info` on the host.
