"""Logs one line as an application does, through OpenTelemetry's SDK and its OTLP exporter.

The SDK's own environment variables say where to, and with what credentials.
"""

import logging
import sys

from opentelemetry.exporter.otlp.proto.grpc._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor

provider = LoggerProvider()
provider.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
logger = logging.getLogger("plant")
logger.addHandler(LoggingHandler(logger_provider=provider))
logger.warning(sys.argv[1])
provider.shutdown()
