"""Times PyTorch's training step on a workload. Its features are made off the clock."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from network import logits_of, named_linears
from torch import Tensor
from torch.nn import functional
from workload import Batch, Workload, events_per_second, flat_features, score_difference


class Network:
    def __init__(self, workload: Workload) -> None:
        self.workload, self.events = workload, 0
        self.embedding = torch.tensor(workload.embedding, requires_grad=True)
        self.linears = {
            name: [torch.tensor(part, requires_grad=True) for part in linear]
            for name, linear in named_linears(workload).items()
        }

    def linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self.linears[name])

    def normalise(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:])

    def relu(self, x: Tensor) -> Tensor:
        return functional.relu(x, inplace=True)

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b

    def cls(self, x: Tensor) -> Tensor:
        return x.view(self.events, -1, x.shape[-1])[:, 0]

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        heads, width = self.workload.heads, self.workload.width
        q, k, v = (
            x.view(self.events, -1, heads, width // heads).transpose(1, 2)
            for x in (queries, keys, values)
        )
        return functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(-1, width)

    def __call__(self, slots: Tensor, starts: Tensor, values: Tensor, labels: Tensor) -> Tensor:
        self.events = labels.shape[0]
        sums = functional.embedding_bag(
            slots, self.embedding, starts, mode="sum", per_sample_weights=values
        )
        return logits_of(sums, self.workload, self)


def tensors_of(batch: Batch) -> list[Tensor]:
    tokens, slots, values = flat_features(batch)
    starts = np.searchsorted(tokens, np.arange(len(batch) * batch[0].tokens))
    labels = np.array([[event.attack] for event in batch], np.float32)
    return [torch.tensor(part) for part in (slots, starts, values, labels)]


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    workload = Workload(Path(sys.argv[1]))
    network = Network(workload)
    batches = workload.batches(int(sys.argv[2]))
    inputs = [tensors_of(batch) for batch in batches]
    with torch.no_grad():
        difference = score_difference(batches, [network(*item).numpy() for item in inputs])

    weights = [network.embedding, *(part for pair in network.linears.values() for part in pair)]
    optimiser = torch.optim.AdamW(weights, fused=True)

    def step(item: list[Tensor]) -> None:
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(network(*item), item[-1]).backward()
        optimiser.step()

    rate = max(events_per_second(step, inputs, len(workload.events)) for _ in range(3))
    figures = {"events_per_second": rate, "score_difference": difference}
    print(json.dumps({**figures, "version": torch.__version__}))


if __name__ == "__main__":
    main()
