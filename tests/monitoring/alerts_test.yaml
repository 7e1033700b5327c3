# For `promtool test rules`. Each case is named for its rule, and asks for every alert that is firing:
# none at first, and then that one alone. Series with other labels than the alert's are near misses.
# A value a minute: `0+60x30` counts up by 60 for half an hour, and `1x9` is ten ones.
rule_files: [../../deploy/helm/sparsecore/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: SparseCoreDown
    interval: 1m
    input_series:
      - {series: 'up{instance="a", job="sparsecore"}', values: 1 0x9}
      - {series: 'up{instance="b", job="sparsecore"}', values: 1 0 0 0 1x9}  # A restart.
      - {series: 'up{instance="c", job="other"}', values: 0x9}
    promql_expr_test:
      - {eval_time: 3m, expr: &firing 'count without (alertstate, severity) (ALERTS{alertstate="firing"})', exp_samples: []}
      - eval_time: 4m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreDown", instance="a", job="sparsecore"}', value: 1}

  - name: SparseCoreAbsent
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1 1 stale}
      - {series: 'up{job="other"}', values: 1x9}
    promql_expr_test:
      - {eval_time: 6m, expr: *firing, exp_samples: []}
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreAbsent", job="sparsecore"}', value: 1}

  - name: SparseCoreFallingBehind
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="a", stage="queue", le="0.01"}', values: 0+980x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="a", stage="queue", le="0.025"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="a", stage="queue", le="+Inf"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_count{instance="a", stage="queue"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="b", stage="queue", le="0.01"}', values: 0+995x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="b", stage="queue", le="0.025"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="b", stage="queue", le="+Inf"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_count{instance="b", stage="queue"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="b", stage="total", le="0.01"}', values: 0+0x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="b", stage="total", le="0.025"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="b", stage="total", le="+Inf"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_count{instance="b", stage="total"}', values: 0+1000x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="c", stage="queue", le="0.01"}', values: 0+0x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="c", stage="queue", le="0.025"}', values: 0+5x20}
      - {series: 'sparsecore_latency_seconds_bucket{instance="c", stage="queue", le="+Inf"}', values: 0+5x20}
      - {series: 'sparsecore_latency_seconds_count{instance="c", stage="queue"}', values: 0+5x20}
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: []}
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreFallingBehind", instance="a", stage="queue"}', value: 1}

  - name: SparseCoreRequestsFailing
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_errors_total{instance="a", cause="refused"}', values: 0+1x20}
      - {series: 'sparsecore_errors_total{instance="b", cause="refused"}', values: 0 9000x20}  # One burst.
      - {series: 'sparsecore_errors_total{instance="c", cause="bad_event"}', values: 0+1x20}
    promql_expr_test:
      - {eval_time: 15m, expr: *firing, exp_samples: []}
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreRequestsFailing", instance="a", cause="refused"}', value: 1}

  - name: SparseCoreSyslogDropped
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_syslog_dropped_total{instance="a", cause="overflow"}', values: 0+1x20}
      - {series: 'sparsecore_syslog_dropped_total{instance="b", cause="overflow"}', values: 0 9000x20}
      - {series: 'sparsecore_syslog_dropped_total{instance="c", cause="tls"}', values: 0+6x20}
    promql_expr_test:
      - {eval_time: 10m, expr: *firing, exp_samples: []}
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreSyslogDropped", instance="a", cause="overflow"}', value: 1}

  - name: SparseCoreEventsUnreadable
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_errors_total{instance="a", cause="bad_event"}', values: 0+20x20}
      - {series: 'sparsecore_events_total{instance="a"}', values: 0+1000x20}
      - {series: 'sparsecore_errors_total{instance="b", cause="bad_event"}', values: 0+5x20}
      - {series: 'sparsecore_events_total{instance="b"}', values: 0+1000x20}
    promql_expr_test:
      - {eval_time: 15m, expr: *firing, exp_samples: []}
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreEventsUnreadable", instance="a"}', value: 1}

  - name: SparseCoreNoEvents
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x30}
      - {series: 'sparsecore_events_total{namespace="stopped"}', values: 0+60x5 300x25}
      - {series: 'sparsecore_source_silence_seconds{namespace="stopped", source="plc7"}', values: 0x5 60+60x24}
      - {series: 'sparsecore_source_silence_limit_seconds{namespace="stopped", source="plc7"}', values: 600x30}
      - {series: 'sparsecore_events_total{namespace="new"}', values: 0x30}
      - {series: 'sparsecore_events_total{namespace="busy", instance="a"}', values: 0+60x5 300x25}
      - {series: 'sparsecore_events_total{namespace="busy", instance="b"}', values: 0+60x30}
    promql_expr_test:
      - {eval_time: 19m, expr: *firing, exp_samples: []}
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreNoEvents", namespace="stopped"}', value: 1}

  - name: SparseCoreSourceSilent
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_events_total{instance="a"}', values: 0+60x20}
      - {series: 'sparsecore_source_silence_seconds{instance="a", source="plc7"}', values: 0+60x15 0x5}
      - {series: 'sparsecore_source_silence_limit_seconds{instance="a", source="plc7"}', values: 600x20}
      - {series: 'sparsecore_source_silence_seconds{instance="a", source="hourly"}', values: 0+60x20}
      - {series: 'sparsecore_source_silence_limit_seconds{instance="a", source="hourly"}', values: 21600x20}
      - {series: 'sparsecore_source_silence_seconds{instance="a", source="moved"}', values: 0+60x20}
      - {series: 'sparsecore_source_silence_limit_seconds{instance="a", source="moved"}', values: 600x20}
      - {series: 'sparsecore_source_silence_seconds{instance="b", source="moved"}', values: 1x20}
      - {series: 'sparsecore_source_silence_limit_seconds{instance="b", source="moved"}', values: 600x20}
    promql_expr_test:
      - {eval_time: 12m, expr: *firing, exp_samples: []}
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreSourceSilent", source="plc7"}', value: 1}
      - {eval_time: 16m, expr: *firing, exp_samples: []}
    alert_rule_test:
      - eval_time: 15m
        alertname: SparseCoreSourceSilent
        exp_alerts:
          - exp_labels: {source: plc7, severity: warning}
            exp_annotations:
              summary: The source "plc7" has sent nothing for 15m 0s.
              action: Check the device and its shipper. If no stop was planned, treat it as an incident, since intruders turn logging off.

  - name: SparseCoreTooManySources
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x60}
      - {series: 'sparsecore_known_sources{instance="a"}', values: 2000x60}
      - {series: 'sparsecore_known_sources_limit{instance="a"}', values: 2000x60}
      - {series: 'sparsecore_known_sources{instance="b"}', values: 1999x60}
      - {series: 'sparsecore_known_sources_limit{instance="b"}', values: 2000x60}
      - {series: 'sparsecore_known_sources{instance="off"}', values: 0x60}
      - {series: 'sparsecore_known_sources_limit{instance="off"}', values: 0x60}
    promql_expr_test:
      - {eval_time: 59m, expr: *firing, exp_samples: []}
      - eval_time: 60m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreTooManySources", instance="a"}', value: 1}

  - name: SparseCoreFindingsStuck
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x10}
      - {series: 'sparsecore_findings_backlog{instance="a", output="syslog"}', values: 3x10}
      - {series: 'sparsecore_findings_sent_total{instance="a", output="syslog"}', values: 7x10}
      - {series: 'sparsecore_findings_backlog{instance="busy", output="syslog"}', values: 500x10}
      - {series: 'sparsecore_findings_sent_total{instance="busy", output="syslog"}', values: 0+60x10}
      - {series: 'sparsecore_findings_backlog{instance="idle", output="syslog"}', values: 0x10}
      - {series: 'sparsecore_findings_sent_total{instance="idle", output="syslog"}', values: 7x10}
    promql_expr_test:
      - {eval_time: 5m, expr: *firing, exp_samples: []}
      - eval_time: 10m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreFindingsStuck", instance="a", output="syslog"}', value: 1}

  - name: SparseCoreFindingsLost
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_findings_missed_total{instance="a", output="syslog"}', values: 0 0 4x18}
      - {series: 'sparsecore_findings_alerts_total{instance="b", outcome="dropped"}', values: 0 0 4x18}
      - {series: 'sparsecore_findings_missed_total{instance="c", output="watch"}', values: 0 0 4x18}
      - {series: 'sparsecore_findings_alerts_total{instance="c", outcome="muted"}', values: 0 0 4x18}
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreFindingsLost", instance="a", output="syslog"}', value: 1}
          - {labels: '{alertname="SparseCoreFindingsLost", instance="b", outcome="dropped"}', value: 1}
      - {eval_time: 20m, expr: *firing, exp_samples: []}

  - name: SparseCoreWritesFailing
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x15}
      - {series: 'sparsecore_journal_failed_writes_total{instance="a"}', values: 0+60x15}
      - {series: 'sparsecore_findings_failed_writes_total{instance="b"}', values: 0+60x15}
      - {series: 'sparsecore_audit_failed_writes_total{instance="c"}', values: 0+1x15}
      - {series: 'sparsecore_journal_failed_writes_total{instance="d"}', values: 0 30x15}
    promql_expr_test:
      - {eval_time: 10m, expr: *firing, exp_samples: []}
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreWritesFailing", instance="a"}', value: 1}
          - {labels: '{alertname="SparseCoreWritesFailing", instance="b"}', value: 1}
          - {labels: '{alertname="SparseCoreWritesFailing", instance="c"}', value: 1}

  - name: SparseCoreNoModel
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x15}
      - {series: 'sparsecore_model_version{namespace="lost"}', values: 4 0x14}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="lost"}', values: 0.1x15}
      - {series: 'sparsecore_jobs_unfinished{namespace="lost"}', values: 0x15}
      - {series: 'sparsecore_model_version{namespace="stalled"}', values: 0x15}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="stalled"}', values: 1x15}
      - {series: 'sparsecore_jobs_unfinished{namespace="stalled"}', values: 0x15}
      - {series: 'sparsecore_model_version{namespace="learning"}', values: 0x15}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="learning"}', values: 0.1x15}
      - {series: 'sparsecore_jobs_unfinished{namespace="learning"}', values: 0x15}
      - {series: 'sparsecore_model_version{namespace="training"}', values: 0x15}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="training"}', values: 1x15}
      - {series: 'sparsecore_jobs_unfinished{namespace="training"}', values: 1x15}
      - {series: 'sparsecore_model_version{namespace="well"}', values: 4x15}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="well"}', values: 1x15}
      - {series: 'sparsecore_jobs_unfinished{namespace="well"}', values: 0x15}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreNoModel", namespace="lost"}', value: 1}
          - {labels: '{alertname="SparseCoreNoModel", namespace="stalled"}', value: 1}

  - name: SparseCoreDrift
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x70}
      - {series: 'sparsecore_drift_ratio{namespace="a"}', values: 0.08x70}
      - {series: 'sparsecore_events_total{namespace="a"}', values: 0+2000x70}
      - {series: 'sparsecore_drift_ratio{namespace="brief"}', values: 0.5x30 0.04x39}
      - {series: 'sparsecore_events_total{namespace="brief"}', values: 0+2000x70}
      - {series: 'sparsecore_drift_ratio{namespace="few"}', values: 0.5x70}
      - {series: 'sparsecore_events_total{namespace="few"}', values: 0+2x70}
      - {series: 'sparsecore_drift_ratio{namespace="learning"}', values: 0.5x70}
      - {series: 'sparsecore_events_total{namespace="learning"}', values: 0+2000x70}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="a"}', values: 1x70}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="learning"}', values: 0.5x70}
    promql_expr_test:
      - {eval_time: 59m, expr: *firing, exp_samples: []}
      - eval_time: 70m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreDrift", namespace="a"}', value: 1}

  - name: SparseCoreUnknownLogs
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x70}
      - {series: 'sparsecore_unknown_kind_events_total{namespace="a"}', values: 0+20x70}
      - {series: 'sparsecore_events_total{namespace="a"}', values: 0+1000x70}
      - {series: 'sparsecore_unknown_kind_events_total{namespace="few"}', values: 0+5x70}
      - {series: 'sparsecore_events_total{namespace="few"}', values: 0+1000x70}
      - {series: 'sparsecore_unknown_kind_events_total{namespace="learning"}', values: 0+20x70}
      - {series: 'sparsecore_events_total{namespace="learning"}', values: 0+1000x70}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="a"}', values: 1x70}
      - {series: 'sparsecore_normal_learning_progress_ratio{namespace="learning"}', values: 0.5x70}
    promql_expr_test:
      - {eval_time: 59m, expr: *firing, exp_samples: []}
      - eval_time: 70m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreUnknownLogs", namespace="a"}', value: 1}

  - name: SparseCoreModelLoadFailed
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x70}
      - {series: 'sparsecore_model_load_failures_total{instance="a"}', values: 0 0 1x68}
      - {series: 'sparsecore_model_load_failures_total{instance="b"}', values: 3 3 0x68}  # A restart.
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreModelLoadFailed", instance="a"}', value: 1}
      - {eval_time: 70m, expr: *firing, exp_samples: []}

  - name: SparseCoreJobFailed
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x70}
      - {series: 'sparsecore_jobs_total{instance="a", outcome="failed"}', values: 0 0 1x68}
      - {series: 'sparsecore_jobs_total{instance="b", outcome="refused"}', values: 0 0 1x68}  # The gate at work.
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreJobFailed", instance="a", outcome="failed"}', value: 1}
      - {eval_time: 70m, expr: *firing, exp_samples: []}

  - name: SparseCoreApprovalWaiting
    interval: 4m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x360}
      - {series: 'sparsecore_model_awaiting_version{instance="a"}', values: 5x360}
      - {series: 'sparsecore_model_awaiting_version{instance="b"}', values: 5x300 0x59}
    promql_expr_test:
      - {eval_time: 23h, expr: *firing, exp_samples: []}
      - eval_time: 24h
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreApprovalWaiting", instance="a"}', value: 1}

  - name: SparseCoreReplicaDisconnected
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x9}
      - {series: 'sparsecore_replica_connected{instance="a"}', values: 1 0x8}
      - {series: 'sparsecore_replica_current{instance="a"}', values: 1 0x8}
      - {series: 'sparsecore_replica_connected{instance="b"}', values: 1 0 0 1x6}  # The primary restarts.
    promql_expr_test:
      - {eval_time: 5m, expr: *firing, exp_samples: []}
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreReplicaDisconnected", instance="a"}', value: 1}

  - name: SparseCoreReplicaBehind
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x9}
      - {series: 'sparsecore_replica_connected{instance="a"}', values: 1x9}
      - {series: 'sparsecore_replica_current{instance="a"}', values: 1 0x8}
      - {series: 'sparsecore_replica_connected{instance="b"}', values: 1x9}
      - {series: 'sparsecore_replica_current{instance="b"}', values: 1 0 1x7}
    promql_expr_test:
      - {eval_time: 5m, expr: *firing, exp_samples: []}
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreReplicaBehind", instance="a"}', value: 1}

  - name: SparseCoreBackupOverdue
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x55}
      - {series: 'sparsecore_backup_last_success_timestamp_seconds{instance="a"}', values: 0x55}
      - {series: 'sparsecore_backup_interval_seconds{instance="a"}', values: 600x55}
      - {series: 'sparsecore_backup_last_success_timestamp_seconds{instance="b"}', values: 0+60x55}
      - {series: 'sparsecore_backup_interval_seconds{instance="b"}', values: 600x55}
      - {series: 'sparsecore_backup_last_success_timestamp_seconds{instance="unscheduled"}', values: 0x55}
      - {series: 'sparsecore_backup_interval_seconds{instance="unscheduled"}', values: 0x55}
    promql_expr_test:
      - {eval_time: 50m, expr: *firing, exp_samples: []}
      - eval_time: 51m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreBackupOverdue", instance="a"}', value: 1}

  - name: SparseCoreCertificateExpiring
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x60}
      - {series: 'sparsecore_tls_expiry_timestamp_seconds{instance="a"}', values: 1123200x60}  # In 13 days.
      - {series: 'sparsecore_tls_expiry_timestamp_seconds{instance="b"}', values: 1296000x60}  # In 15.
    promql_expr_test:
      - {eval_time: 59m, expr: *firing, exp_samples: []}
      - eval_time: 60m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreCertificateExpiring", instance="a"}', value: 1}

  - name: SparseCoreKafkaBehind
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x15}
      - {series: 'sparsecore_kafka_paused{instance="a"}', values: 1x15}
      - {series: 'sparsecore_kafka_lag_messages{instance="b"}', values: 9000x15}
      - {series: 'sparsecore_kafka_messages_total{instance="b",outcome="scored"}', values: 0+6000x15}
      - {series: 'sparsecore_kafka_lag_messages{instance="c"}', values: 9000x15}  # Seconds' worth.
      - {series: 'sparsecore_kafka_messages_total{instance="c",outcome="scored"}', values: 0+600000x15}
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreKafkaBehind", instance="a"}', value: 1}
          - {labels: '{alertname="SparseCoreKafkaBehind", instance="b"}', value: 1}

  - name: SparseCoreCertificateBroken
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x15}
      - {series: 'sparsecore_tls_stale{instance="a"}', values: 1x15}
      - {series: 'sparsecore_tls_stale{instance="b"}', values: 0 1 0x13}  # In mid-renewal.
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: []}
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreCertificateBroken", instance="a"}', value: 1}

  - name: SparseCoreCardFailing
    interval: 1m
    input_series:
      - {series: 'up{job="sparsecore"}', values: 1x20}
      - {series: 'sparsecore_device_up{device="0"}', values: 1 0x19}
      - {series: 'sparsecore_device_faults_total{device="1"}', values: 0 1 2 3x17}
      - {series: 'sparsecore_device_up{device="2"}', values: 1 0 1x18}
      - {series: 'sparsecore_device_faults_total{device="2"}', values: 0 1x19}
    promql_expr_test:
      - {eval_time: 5m, expr: *firing, exp_samples: []}
      - eval_time: 10m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="SparseCoreCardFailing", device="0"}', value: 1}
          - {labels: '{alertname="SparseCoreCardFailing", device="1"}', value: 1}
