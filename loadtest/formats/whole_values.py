#!/usr/bin/env python3
"""Checks the parsers on real messages: whole_values.py FOLDER [--binary PATH].

Every message must be scored, and each address, port, user name and action that stands as a whole
field of a structured message must come out of `sparsecore parse` as one whole value. What to expect
comes from the samples' own `expected` values and from the few patterns below, never from the
product. docs/input.md describes the folder. Exits with 1 if anything is missing.
"""

import argparse
import csv
import ipaddress
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# ECS names, such as source.ip, destination.user.name and event.action.
WANTED_NAME = re.compile(
    r"(^|\.)(ip|address|mac|port|user\.(target\.)?name|user\.email)$"
    r"|^(related\.user|event\.action|action\.name)$"
)
STARTS_WITH_FIELDS = re.compile(r"\s*((CEF:|LEEF:)?[\d.]+\||[\w-]+=)")
AUDIT_FIELD = re.compile(
    r"""[ '](?:addr|laddr|hostname|rport|lport|acct|op)="?([^ "']+)"?(?='|$| +[\w-]+=)"""
)

# The values to expect of each event of a file.
Expectations = list[set[str]]


def leaves(node: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for key, child in node.items():
            yield from leaves(child, f"{name}.{key}" if name else key)
    elif isinstance(node, list):
        for child in node:
            yield from leaves(child, name)
    elif node is not None:
        yield name, str(node).strip()


def stands_whole(value: str, message: str) -> bool:
    try:
        return any(value == leaf for _, leaf in leaves(json.loads(message)))
    except json.JSONDecodeError:
        if not STARTS_WITH_FIELDS.match(message):
            return False
    spellings = {value, value.replace("\\", "\\\\").replace("=", "\\=")}
    written = "(" + "|".join(map(re.escape, spellings)) + ")"
    as_pair = rf'(^|[\s,|]|#011)[\w.-]+=("?){written}\2(\s*$|(\s+|,|#011)[\w.-]+=)'
    return re.search(rf"{as_pair}|\|{written}\|", message) is not None


def unescaped(value: str, message: str) -> str:
    """CEF doubles a backslash, and a few of the samples' answers leave it doubled."""
    as_written = message.startswith("CEF:") and f"={value} " in message
    return value.replace("\\\\", "\\") if as_written else value


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def expected_of_line(folder: str, line: str) -> set[str]:
    if folder == "auditd":
        return set(AUDIT_FIELD.findall(line))
    if folder == "zeek" and "\t" in line:
        cells = line.split("\t")
        return {*cells[2:6], *(cell for cell in cells[6:] if re.fullmatch(r"[A-Z_]{4,}", cell))}
    if " filterlog " in line:
        cells = line.split(",")
        first = next(i for i, cell in enumerate(cells) if is_address(cell))
        return {cells[6], *cells[first : first + 4]}
    return set()


def prepare(path: Path, scratch: Path) -> tuple[Path, Expectations]:
    """Returns the file to give to the product, and what to expect of it."""
    lines = [line for line in path.read_text().split("\n") if line.strip()]
    if path.suffix == ".csv":
        return path, [set() for _ in csv.DictReader(lines)]
    if path.suffix == ".log":
        if any(line.startswith("#fields") for line in lines):
            lines = [line for line in lines if not line.startswith("#")]
        return path, [expected_of_line(path.parent.name, line) for line in lines]

    samples = [json.loads(line) for line in lines]
    messages = scratch / path.name  # Without the answers. A message may hold line breaks.
    messages.write_text("".join(json.dumps({"message": s["message"]}) + "\n" for s in samples))
    return messages, [
        {
            unescaped(value, sample["message"])
            for name, value in leaves(sample["expected"])
            if value and WANTED_NAME.search(name) and stands_whole(value, sample["message"])
        }
        for sample in samples
    ]


def run(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def json_lines(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.split("\n") if line]


def check(binary: Path, store: Path, path: Path, scratch: Path) -> tuple[int, int, int, int]:
    """Returns the messages scored, all messages, the values found, and all values."""
    file, expectations = prepare(path, scratch)
    events = json_lines(run(binary, "parse", file))
    results = json_lines(run(binary, "score", file, "--store", store))
    wanted = sum(map(len, expectations))
    if not len(events) == len(results) == len(expectations):
        print(f"{path.name}: {len(events)} events, not {len(expectations)}", file=sys.stderr)
        return 0, len(expectations), 0, wanted
    found = 0
    for number, (event, expected) in enumerate(zip(events, expectations, strict=True), 1):
        missing = expected - {value for _, value in leaves(event.get("fields"))}
        found += len(expected - missing)
        if missing:
            print(f"{path.name} event {number} lacks {sorted(missing)}", file=sys.stderr)
    return sum("score" in result for result in results), len(expectations), found, wanted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--binary", type=Path, default=Path(__file__).parents[2] / "build/sparsecore"
    )
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    paths = sorted(
        p for p in arguments.folder.glob("*/*") if p.suffix in {".jsonl", ".log", ".csv"}
    )
    if not paths:
        parser.error(f"{arguments.folder} has no samples in its subfolders")

    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        plant, store = scratch / "plant", scratch / "store"
        plant.write_text(run(binary, "simulate", "--events", "1000", "--attack-rate", "0.1"))
        run(binary, "train", plant, "--store", store, "--steps", "2", "--threads", "1")
        rows = {f"{p.parent.name}/{p.name}": check(binary, store, p, scratch) for p in paths}
    scored, messages, found, wanted = map(sum, zip(*rows.values(), strict=True))
    rows["all"] = scored, messages, found, wanted
    for name, row in rows.items():
        print("{:42} scored {:3} of {:3}, whole values {:4} of {:4}".format(name, *row))
    return 0 if scored == messages and found == wanted else 1


if __name__ == "__main__":
    sys.exit(main())
