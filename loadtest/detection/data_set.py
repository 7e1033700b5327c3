"""A folder with a train.* and a test.* file, each a table or JSON Lines."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd

Flags = npt.NDArray[np.bool_]


def read_events(path: Path) -> pd.DataFrame:
    """Every value stays the text that it was."""
    if ".csv" in path.suffixes:
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    return pd.read_json(path, lines=True, dtype=False, convert_dates=False)


def write_events(events: pd.DataFrame, path: Path) -> Path:
    events.to_csv(path, index=False)
    return path


def attacks_in(events: pd.DataFrame) -> Flags:
    return np.asarray(events["label"] != "normal", dtype=np.bool_)


@dataclass(frozen=True)
class DataSet:
    name: str
    train: Path
    test: Path

    @staticmethod
    def find(folder: Path) -> "DataSet | None":
        train, test = (next(folder.glob(f"{part}.*"), None) for part in ("train", "test"))
        return DataSet(folder.name, train, test) if train and test else None
