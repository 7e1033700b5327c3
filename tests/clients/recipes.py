#!/usr/bin/env python3
"""Holds each recipe in deploy/shippers to the settings without which its shipper loses data."""

import json
import re
import unittest
from pathlib import Path
from typing import Any

import yaml

RECIPES = Path(__file__).resolve().parents[2] / "deploy" / "shippers"
FLUENT_BIT = ["fluent-bit.yaml"]
RSYSLOG = ["rsyslog.conf", "rsyslog-tls.conf"]
VECTOR = ["vector.yaml", "vector-kafka.yaml"]
SYSLOG_MESSAGE_BYTES = 128 << 10


def load(name: str) -> Any:
    return yaml.safe_load((RECIPES / name).read_text())


class RecipesTest(unittest.TestCase):
    def test_every_recipe_is_checked(self) -> None:
        self.assertCountEqual(
            [path.name for path in RECIPES.iterdir()],
            [*FLUENT_BIT, *RSYSLOG, *VECTOR, "otel-collector.yaml"],
        )

    def test_fluent_bit_keeps_its_place_and_its_backlog(self) -> None:
        for name in FLUENT_BIT:
            with self.subTest(name):
                recipe = load(name)
                (tail,) = recipe["pipeline"]["inputs"]
                (output,) = recipe["pipeline"]["outputs"]
                self.assertIn("storage.path", recipe["service"])
                self.assertIn("db", tail)
                self.assertIs(tail["read_from_head"], True)
                self.assertIs(tail["skip_long_lines"], True)
                self.assertEqual(tail["buffer_max_size"], "16M")
                self.assertEqual(tail["storage.type"], "filesystem")
                self.assertEqual(output["retry_limit"], "no_limits")
                self.assertNotIn("storage.total_limit_size", output)

    def test_fluent_bit_and_vector_get_receipts_over_http(self) -> None:
        (output,) = load("fluent-bit.yaml")["pipeline"]["outputs"]
        self.assertEqual((output["logs_uri"], output["http2"]), ("/v1/logs", False))
        sink = load("vector.yaml")["sinks"]["sparsecore"]
        request = json.loads(sink["payload_prefix"] + "[]" + sink["payload_suffix"])
        self.assertEqual(request, {"resourceLogs": [{"scopeLogs": [{"logRecords": []}]}]})

    def test_the_collector_keeps_its_place_and_never_gives_up(self) -> None:
        recipe = load("otel-collector.yaml")
        receiver = recipe["receivers"]["filelog"]
        exporter = recipe["exporters"]["otlp/sparsecore"]
        for storage in receiver["storage"], exporter["sending_queue"]["storage"]:
            self.assertIn(storage, recipe["service"]["extensions"])
            self.assertIs(recipe["extensions"][storage]["fsync"], True)
        self.assertEqual(receiver["start_at"], "beginning")
        for retry in receiver["retry_on_failure"], exporter["retry_on_failure"]:
            self.assertEqual(retry, {"enabled": True, "max_elapsed_time": "0s"})
        self.assertIs(exporter["sending_queue"]["block_on_overflow"], True)

    def test_vector_waits_for_room_and_discards_no_line_that_the_server_takes(self) -> None:
        for name in VECTOR:
            recipe = load(name)
            source, sink = recipe["sources"]["plant"], recipe["sinks"]["sparsecore"]
            self.assertIn("data_dir", recipe)
            self.assertEqual(source["read_from"], "beginning")
            self.assertGreaterEqual(source["max_line_bytes"], SYSLOG_MESSAGE_BYTES)
            self.assertIs(sink["acknowledgements"]["enabled"], True)
            self.assertEqual(sink["buffer"]["type"], "disk")
            self.assertEqual(sink["buffer"]["when_full"], "block")
            self.assertGreaterEqual(sink["buffer"]["max_size"], 268_435_488)  # Vector's least.

    def test_rsyslog_queues_on_disk_and_never_gives_up(self) -> None:
        for name in RSYSLOG:
            with self.subTest(name):
                text = re.sub(r"#.*", "", (RECIPES / name).read_text())
                settings = dict(re.findall(r'([\w.]+)="([^"]*)"', text))
                self.assertIn("queue.filename", settings)
                self.assertNotIn("queue.maxDiskSpace", settings)
                self.assertEqual(settings["queue.saveOnShutdown"], "on")
                self.assertGreater(int(settings["queue.timeoutEnqueue"]), 0)
                self.assertEqual(settings["action.resumeRetryCount"], "-1")
                self.assertEqual(settings["ResendLastMSGOnReconnect"], "on")


if __name__ == "__main__":
    unittest.main()
