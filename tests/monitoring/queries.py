"""Puts the dashboard's and the rules' queries to a Prometheus that scrapes busy servers.

    queries.py URL DASHBOARD RULE_TESTS

It prints each one that gives no data, after allowing time for the first scrapes, and then fails.
"""

import json
import math
import re
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# As Grafana would fill them in. The test's Prometheus labels its targets with this namespace.
VARIABLES = {"$namespace": "plant", "$instance": ".*", "$__rate_interval": "1m", "$__range": "1h"}
NPU_EXPORTER = "npu_chip_info_"
SELECTOR = re.compile(r"\b(?:sparsecore_\w+|up\b)(?:\{[^}]*\})?")
LABEL_IN_TEXT = re.compile(r"\{\{(?: \$labels\.)?(\w+)")


def ask(url: str, path: str, **parameters: str) -> Any:
    with urllib.request.urlopen(
        f"{url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
    ) as page:
        return json.load(page)["data"]


def labels_with_data(url: str, query: str) -> set[str] | None:
    """The labels of the series that have a number, or None if none has."""
    for name, value in VARIABLES.items():
        query = query.replace(name, value)
    series = [
        found["metric"]
        for found in ask(url, "query", query=query)["result"]
        if math.isfinite(float(found["value"][1]))
    ]
    return {label for labels in series for label in labels} if series else None


def faults_in(url: str, where: str, query: str, text: str) -> Iterator[str]:
    """Each selector must match by itself, since `or` and `unless` would hide a dead one."""
    labels: set[str] = set()
    for selector in SELECTOR.findall(query):
        found = labels_with_data(url, selector)
        if found is None:
            yield f"{where}: nothing matches {selector}"
        labels |= found or set()
    for label in set(LABEL_IN_TEXT.findall(text)) - labels:
        yield f"{where}: its metrics have no label {label}"


def dashboard_faults(url: str, dashboard: Any) -> Iterator[str]:
    for variable in dashboard["templating"]["list"]:
        if variable["type"] != "query":
            continue
        selector, label = re.findall(r"^label_values\((.+), (\w+)\)$", variable["query"])[0]
        if label not in (labels_with_data(url, selector) or ()):
            yield f"the variable {variable['name']} has no values"
    for panel in dashboard["panels"]:
        for target in panel.get("targets", []):
            query, legend = target["expr"], target.get("legendFormat", "")
            labels = labels_with_data(url, query)  # For npu-exporter's, this only parses it.
            if NPU_EXPORTER in query:
                continue
            yield from faults_in(url, panel["title"], query, "")
            if labels is None or not labels.issuperset(LABEL_IN_TEXT.findall(legend)):
                yield f"{panel['title']}: no data, or none with its legend's labels, from {query}"


def rule_faults(url: str, rule: Any, tests: str) -> Iterator[str]:
    name, annotations = rule["name"], rule["annotations"]
    yield from faults_in(url, name, rule["query"], annotations["summary"])
    if rule["health"] != "ok":
        yield f"{name}: its health is {rule['health']} {rule.get('lastError', '')}"
    if not annotations.get("action"):
        yield f"{name}: it does not say what to do"
    case = tests.partition(f"- name: {name}\n")[2].partition("- name:")[0]
    if f'alertname="{name}"' not in case or "exp_samples: []" not in case:
        yield f"{name}: it needs a test in which it is quiet, and then fires"


def main(url: str, dashboard_path: str, tests_path: str) -> int:
    dashboard = json.loads(Path(dashboard_path).read_text())
    tests = Path(tests_path).read_text()
    deadline = time.monotonic() + 180
    while True:
        rules = [rule for group in ask(url, "rules")["groups"] for rule in group["rules"]]
        faults = list(dashboard_faults(url, dashboard))
        faults += [fault for rule in rules for fault in rule_faults(url, rule, tests)]
        if rules and not faults:
            queries = [t["expr"] for panel in dashboard["panels"] for t in panel.get("targets", [])]
            ours = sum(NPU_EXPORTER not in query for query in queries)
            print(f"ok: data for {ours} of {len(queries)} queries; the rest are npu-exporter's")
            print(f"ok: the metrics of all {len(rules)} rules exist")
            return 0
        if time.monotonic() > deadline:
            print(*faults or ["no rule was loaded"], sep="\n", file=sys.stderr)
            return 1
        time.sleep(1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
