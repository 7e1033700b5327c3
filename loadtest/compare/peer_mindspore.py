"""Times MindSpore's training step, in PyNative mode. Its features are made off the clock."""

import json
import sys
from pathlib import Path

import mindspore
import numpy as np
from mindspore import Parameter, Tensor, nn, ops
from network import logits_of, named_linears
from workload import Batch, Workload, events_per_second, flat_features, score_difference


class Network:
    def __init__(self, workload: Workload) -> None:
        self.workload, self.events = workload, 0
        self.embedding = Parameter(Tensor(workload.embedding), "embedding")
        self.linears = {
            name: [Parameter(Tensor(part.copy()), f"{name}.{i}") for i, part in enumerate(linear)]
            for name, linear in named_linears(workload).items()
        }
        self.gain, self.shift = ops.ones(workload.width), ops.zeros(workload.width)
        self.product, self.norm = ops.MatMul(transpose_b=True), ops.LayerNorm(1, 1, 1e-5)

    def linear(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self.linears[name]
        return ops.bias_add(self.product(x, weight), bias)

    def normalise(self, x: Tensor) -> Tensor:
        return self.norm(x, self.gain, self.shift)[0]

    def relu(self, x: Tensor) -> Tensor:
        return ops.relu(x)

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b

    def cls(self, x: Tensor) -> Tensor:
        return x.reshape(self.events, -1)[:, : self.workload.width]

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        heads, width = self.workload.heads, self.workload.width
        q, k, v = (
            ops.transpose(x.reshape(self.events, -1, heads, width // heads), (0, 2, 1, 3))
            for x in (queries, keys, values)
        )
        logits = ops.BatchMatMul(transpose_b=True)(q, k) * (width // heads) ** -0.5
        return ops.transpose(ops.bmm(ops.softmax(logits), v), (0, 2, 1, 3)).reshape(-1, width)

    def __call__(
        self, tokens: Tensor, slots: Tensor, values: Tensor, labels: Tensor, count: int
    ) -> Tensor:
        self.events = labels.shape[0]
        sums = ops.unsorted_segment_sum(
            ops.gather(self.embedding, slots, 0) * values, tokens, count
        )
        return logits_of(sums, self.workload, self)


Inputs = tuple[Tensor, Tensor, Tensor, Tensor, int]


def inputs_of(batch: Batch) -> Inputs:
    tokens, slots, values = flat_features(batch)
    labels = np.array([[event.attack] for event in batch], np.float32)
    indices = Tensor(tokens.astype(np.int32)), Tensor(slots.astype(np.int32))
    return *indices, Tensor(values.reshape(-1, 1)), Tensor(labels), len(batch) * batch[0].tokens


def main() -> None:
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE)
    mindspore.set_device("CPU")
    mindspore.device_context.cpu.op_tuning.threads_num(1)
    workload = Workload(Path(sys.argv[1]))
    network = Network(workload)
    # A step takes about a second, so it gets only a few full batches.
    batches = sorted(workload.batches(int(sys.argv[2])), key=len)[::-1][:4]
    inputs = [inputs_of(batch) for batch in batches]
    difference = score_difference(batches, [network(*item).asnumpy() for item in inputs])

    weights = [network.embedding, *(part for pair in network.linears.values() for part in pair)]
    optimiser = nn.Adam(weights)
    criterion = nn.BCEWithLogitsLoss()
    gradients_of = mindspore.value_and_grad(
        lambda *item: criterion(network(*item), item[3]), None, optimiser.parameters
    )

    def step(item: Inputs) -> None:
        loss, gradients = gradients_of(*item)
        optimiser(gradients)
        loss.asnumpy()  # PyNative mode runs ahead of its operators.

    rate = max(events_per_second(step, inputs, sum(map(len, batches))) for _ in range(2))
    figures = {"events_per_second": rate, "score_difference": difference}
    print(json.dumps({**figures, "version": mindspore.__version__}))


if __name__ == "__main__":
    main()
