"""What `sparsecore-bench --export` writes, and how a peer is timed on it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]
Indices = npt.NDArray[np.int64]
Input = TypeVar("Input")

BLOCK_HEIGHT = 8
TRIPLET = np.dtype([("token", np.uint32), ("channel", np.uint32), ("value", np.float32)])


@dataclass(frozen=True)
class Event:
    """Only its live features, by rising token."""

    tokens: int
    token: Indices
    slot: Indices
    value: Floats
    attack: bool
    logit: float  # Ours.


Batch = Sequence[Event]


class Workload:
    def __init__(self, folder: Path) -> None:
        def floats(name: str) -> Floats:
            return np.fromfile(folder / name, np.float32)

        shape = map(int, np.fromfile(folder / "shape", np.uint64))
        embedding_width, self.width, self.layers, self.heads = shape
        self.projects = embedding_width != self.width
        self.embedding = floats("embedding").reshape(-1, embedding_width)

        # Each is a weight [outputs x inputs] and a bias. The last is the readout.
        self.linears: list[tuple[Floats, Floats]] = []
        for index in range(len(list(folder.glob("matrix*")))):
            bias = floats(f"bias{index}")
            bands = floats(f"matrix{index}").reshape(len(bias) // BLOCK_HEIGHT, -1, BLOCK_HEIGHT)
            self.linears.append((bands.transpose(0, 2, 1).reshape(len(bias), -1), bias))
        self.linears.append((floats("readout")[None, :-1], floats("readout")[-1:]))

        slots = np.fromfile(folder / "slots", np.uint32).astype(np.int64)
        sizes = np.fromfile(folder / "sizes", np.int64).reshape(-1, 3)
        parts = np.split(np.fromfile(folder / "triplets", TRIPLET), np.cumsum(sizes[:-1, 1]))
        self.events: list[Event] = []
        for (tokens, _, attack), part, logit in zip(sizes, parts, floats("logits"), strict=True):
            live = np.sort(part[slots[part["channel"]] != 0], order="token")
            features = (
                live["token"].astype(np.int64),
                slots[live["channel"]],
                live["value"].copy(),
            )
            self.events.append(Event(int(tokens), *features, bool(attack), float(logit)))

    def batches(self, size: int) -> list[Batch]:
        """Events are sorted beforehand, off the clock, so that no batch has a padded token."""
        ordered = sorted(self.events, key=lambda event: (event.tokens, len(event.slot)))
        groups = (list(group) for _, group in groupby(ordered, lambda event: event.tokens))
        return [group[at : at + size] for group in groups for at in range(0, len(group), size)]


def flat_features(batch: Batch) -> tuple[Indices, Indices, Floats]:
    """Tokens, counted through the batch, with slots and values."""
    return (
        np.concatenate([event.token + index * event.tokens for index, event in enumerate(batch)]),
        np.concatenate([event.slot for event in batch]),
        np.concatenate([event.value for event in batch]),
    )


def score_difference(
    batches: Sequence[Batch], logits: Sequence[Floats], most: float = 1e-4
) -> float:
    """The most that a peer's score differs from ours. A race on other scores would mean nothing."""
    ours = np.array([event.logit for batch in batches for event in batch])
    theirs = np.concatenate([part.ravel() for part in logits])
    difference = float(np.max(np.abs(1 / (1 + np.exp(-ours)) - 1 / (1 + np.exp(-theirs)))))
    if not difference <= most:
        raise SystemExit(f"the peer's scores differ from ours by up to {difference}")
    return difference


def events_per_second(
    run: Callable[[Input], object], inputs: Sequence[Input], events: int
) -> float:
    """Of one pass over `inputs`, in this process's CPU time as ours is."""
    start = time.process_time()
    for item in inputs:
        run(item)
    return events / (time.process_time() - start)
