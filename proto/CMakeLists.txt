sparsecore_proto(sparsecore_model_proto FILES model.proto)
sparsecore_proto(sparsecore_history_proto FILES history.proto)
if(NOT SPARSECORE_SERVER)
  return()
endif()

sparsecore_proto(sparsecore_version_proto FILES detection.proto learning.proto store.proto version.proto)
sparsecore_proto(sparsecore_shadow_proto FILES shadow.proto)
sparsecore_proto(sparsecore_journal_proto FILES journal.proto)
sparsecore_proto(sparsecore_health_proto FILES health.proto)
sparsecore_proto(sparsecore_api_proto FILES admin.proto scoring.proto GRPC
  PUBLIC sparsecore_shadow_proto sparsecore_version_proto PkgConfig::grpc)
sparsecore_proto(sparsecore_findings_proto FILES findings.proto GRPC PUBLIC sparsecore_api_proto)
sparsecore_proto(sparsecore_triage_proto FILES triage.proto GRPC PUBLIC sparsecore_findings_proto)
sparsecore_proto(sparsecore_backup_proto FILES backup.proto GRPC PUBLIC PkgConfig::grpc)
sparsecore_proto(sparsecore_replication_proto FILES replication.proto GRPC
  PUBLIC sparsecore_findings_proto)
sparsecore_proto(sparsecore_otlp_proto FILES otlp.proto)
