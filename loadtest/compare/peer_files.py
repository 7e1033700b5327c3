"""Times LightGBM and Vowpal Wabbit from a raw file to its scores, on one thread.

    peer_files.py FILE WORK_FOLDER

Each is trained on that file with its default settings, which make its fastest usual model. The
scores are not judged. Neither keeps any history of a source, finds novelty or gives reasons.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import lightgbm
import pandas as pd
import vowpalwabbit

LEFT_OUT = ["label", "time"]


def read_events(path: Path) -> pd.DataFrame:
    if ".csv" in path.suffixes:
        return pd.read_csv(path)
    return pd.read_json(path, lines=True, convert_dates=False)


def features_of(events: pd.DataFrame) -> pd.DataFrame:
    return events.drop(columns=LEFT_OUT, errors="ignore")


def as_table(events: pd.DataFrame) -> pd.DataFrame:
    """Each text is one category, which is the cheapest way that LightGBM takes it."""
    table = features_of(events)
    return table.astype(dict.fromkeys(table.select_dtypes("object"), "category"))


def write_examples(events: pd.DataFrame, path: Path) -> None:
    """In Vowpal Wabbit's format. It splits a text into words itself."""
    columns = [events["label"].map(lambda label: "-1" if label == "normal" else "1").tolist()]
    for index, (_, column) in enumerate(features_of(events).items()):
        if column.dtype == object:
            words = column.fillna("").astype(str).str.replace(r"[:|\n]", " ", regex=True)
            columns.append([f"|f{index} {text}" for text in words])
        else:
            columns.append([f"|f{index} v:{x}" if x else "" for x in column.fillna(0).tolist()])
    path.write_text("\n".join(map(" ".join, zip(*columns, strict=True))))


def run_wabbit(*arguments: object) -> None:
    vowpalwabbit.Workspace(arg_list=[*map(str, arguments), "--quiet"]).finish()


def least_seconds(run: Callable[[], object]) -> float:
    """Of processor time, as ours is."""
    times = []
    for _ in range(3):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    path, work = map(Path, sys.argv[1:])
    events = read_events(path)
    table = lightgbm.Dataset(as_table(events), events["label"] != "normal")
    trees = lightgbm.train({"objective": "binary", "num_threads": 1, "verbose": -1}, table)
    examples, model, scores = work / "examples.vw", work / "model.vw", work / "scores.txt"
    write_examples(events, examples)
    run_wabbit("-d", examples, "--loss_function", "logistic", "-f", model)

    converting = least_seconds(lambda: write_examples(read_events(path), examples))
    scoring = least_seconds(lambda: run_wabbit("-d", examples, "-t", "-i", model, "-p", scores))
    if len(scores.read_text().splitlines()) != len(events):
        raise SystemExit("Vowpal Wabbit did not score every event")
    seconds = {
        "lightgbm": least_seconds(
            lambda: trees.predict(as_table(read_events(path)), num_threads=1)
        ),
        "vowpal_wabbit": converting + scoring,
        "vowpal_wabbit_from_its_own_format": scoring,
    }
    print(json.dumps({name: len(events) / taken for name, taken in seconds.items()}))


if __name__ == "__main__":
    main()
