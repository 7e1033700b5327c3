"""Logs one line as an application does, through OpenTelemetry's SDK and its OTLP exporter.

The arguments are grpc or http, and the line. The SDK's own environment variables say where
to, and with what credentials.
"""

import importlib
import logging
import sys

from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor

protocol, line = sys.argv[1:]
exporter = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{protocol}._log_exporter")
provider = LoggerProvider()
provider.add_log_record_processor(BatchLogRecordProcessor(exporter.OTLPLogExporter()))
logger = logging.getLogger("plant")
logger.addHandler(LoggingHandler(logger_provider=provider))
logger.warning(line)
provider.shutdown()
