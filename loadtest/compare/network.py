"""SparseCore's network, written once for every peer. Tensors are [tokens or events x width]."""

from typing import Protocol, TypeVar

from workload import Floats, Workload

Tensor = TypeVar("Tensor")


class Operators(Protocol[Tensor]):
    def linear(self, x: Tensor, name: str) -> Tensor: ...
    def normalise(self, x: Tensor) -> Tensor: ...
    def relu(self, x: Tensor) -> Tensor: ...
    def add(self, a: Tensor, b: Tensor) -> Tensor: ...
    def cls(self, x: Tensor) -> Tensor: ...
    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor: ...


def named_linears(workload: Workload) -> dict[str, tuple[Floats, Floats]]:
    linears = iter(workload.linears)
    named = {"projection": next(linears)} if workload.projects else {}
    for layer in range(workload.layers):
        weight, bias = next(linears)
        for index, part in enumerate(("queries", "keys", "values")):
            rows = slice(index * workload.width, (index + 1) * workload.width)
            named[f"{part}{layer}"] = (weight[rows], bias[rows])
        named |= {f"{part}{layer}": next(linears) for part in ("mix", "expand", "contract")}
    return named | {part: next(linears) for part in ("head", "readout")}


def logits_of(token_sums: Tensor, workload: Workload, op: Operators[Tensor]) -> Tensor:
    stream = op.linear(token_sums, "projection") if workload.projects else token_sums
    for layer in range(workload.layers):
        asking = seen = op.normalise(stream)
        if layer + 1 == workload.layers:
            asking, stream = op.cls(seen), op.cls(stream)
        mixed = op.attend(
            op.linear(asking, f"queries{layer}"),
            op.linear(seen, f"keys{layer}"),
            op.linear(seen, f"values{layer}"),
        )
        stream = op.add(stream, op.linear(mixed, f"mix{layer}"))
        hidden = op.relu(op.linear(op.normalise(stream), f"expand{layer}"))
        stream = op.add(stream, op.linear(hidden, f"contract{layer}"))
    return op.linear(op.relu(op.linear(op.normalise(stream), "head")), "readout")
