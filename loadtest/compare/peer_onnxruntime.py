"""Times ONNX Runtime on a workload with each way to write the graph and each batch size.

peer_onnxruntime.py WORKLOAD [int8]
"""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
from network import logits_of, named_linears
from onnx import TensorProto, helper, numpy_helper
from workload import Batch, Floats, Indices, Workload, events_per_second, score_difference

Feed = dict[str, Floats | Indices]

LEAST_INT8_INPUTS = 512  # As in the CPU back end.
INT8 = "int8" in sys.argv[2:]


class Graph:
    """Tensors are the names of nodes' outputs."""

    def __init__(self, workload: Workload, fused_attention: bool, int8: bool) -> None:
        self.workload, self.fused_attention, self.int8 = workload, fused_attention, int8
        self.linears = named_linears(workload)
        self.nodes: list[object] = []
        self.constants: list[object] = []

    def node(self, operator: str, *inputs: str, **attributes: object) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: object) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.constant(shape))

    def by_event(self, x: str) -> str:
        return self.node("Reshape", x, "by_event")

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.linears[name]
        if self.int8 and weight.shape[1] >= LEAST_INT8_INPUTS:
            scales = np.maximum(np.abs(weight).max(axis=1) / 127, 1e-20).astype(np.float32)
            rounded = np.rint(weight.T / scales).astype(np.int8)
            parts = (rounded, scales, np.zeros(len(scales), np.int8), bias)
            inputs = (x, *map(self.constant, parts))
            return self.node("DynamicQuantizeMatMul", *inputs, domain="com.microsoft")
        return self.node("Gemm", x, self.constant(weight.T), self.constant(bias))

    def normalise(self, x: str) -> str:
        gain = self.constant(np.ones(self.workload.width, np.float32))
        return self.node("LayerNormalization", x, gain, epsilon=1e-5)

    def relu(self, x: str) -> str:
        return self.node("Relu", x)

    def add(self, a: str, b: str) -> str:
        return self.node("Add", a, b)

    def cls(self, x: str) -> str:
        return self.node("Gather", self.by_event(x), self.constant(0), axis=1)

    def attend(self, queries: str, keys: str, values: str) -> str:
        heads, width = self.workload.heads, self.workload.width
        parts = [self.by_event(x) for x in (queries, keys, values)]
        if self.fused_attention:
            mixed = self.node("MultiHeadAttention", *parts, domain="com.microsoft", num_heads=heads)
            return self.reshape(mixed, -1, width)
        q, k, v = (
            self.node("Transpose", self.reshape(x, 0, 0, heads, width // heads), perm=order)
            for x, order in zip(parts, ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True)
        )
        scale = self.constant(np.float32((width // heads) ** -0.5))
        shares = self.node("Softmax", self.node("Mul", self.node("MatMul", q, k), scale))
        mixed = self.node("Transpose", self.node("MatMul", shares, v), perm=[0, 2, 1, 3])
        return self.reshape(mixed, -1, width)

    def session(self) -> onnxruntime.InferenceSession:
        rows = self.node("Gather", self.constant(self.workload.embedding), "slots")
        sums = self.reshape(
            self.node("MatMul", "values", rows), -1, self.workload.embedding.shape[1]
        )
        logits = logits_of(sums, self.workload, self)
        inputs = [
            helper.make_tensor_value_info("slots", TensorProto.INT64, ["bags", "features"]),
            helper.make_tensor_value_info(
                "values", TensorProto.FLOAT, ["bags", "sums", "features"]
            ),
            helper.make_tensor_value_info("by_event", TensorProto.INT64, [3]),
        ]
        output = helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["events", 1])
        model = helper.make_model(
            helper.make_graph(self.nodes, "sparsecore", inputs, [output], self.constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=10,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        return onnxruntime.InferenceSession(model.SerializeToString(), options)


def feed_of(batch: Batch, width: int, bag: str) -> Feed:
    """ONNX has no weighted bag of rows, so rows are gathered for each token or for each event."""
    tokens = batch[0].tokens
    if bag == "event":
        distinct = [np.unique(event.slot, return_inverse=True) for event in batch]
        slots = np.zeros((len(batch), max(len(rows) for rows, _ in distinct) or 1), np.int64)
        values = np.zeros((len(batch), tokens, slots.shape[1]), np.float32)
        for index, (event, (rows, places)) in enumerate(zip(batch, distinct, strict=True)):
            slots[index, : len(rows)] = rows
            np.add.at(values[index], (event.token, places), event.value)
    else:
        most = max(np.bincount(event.token, minlength=1).max() for event in batch)
        slots = np.zeros((len(batch) * tokens, most or 1), np.int64)
        values = np.zeros((len(slots), 1, slots.shape[1]), np.float32)
        for index, event in enumerate(batch):
            places = np.arange(len(event.token)) - np.searchsorted(event.token, event.token)
            slots[index * tokens + event.token, places] = event.slot
            values[index * tokens + event.token, 0, places] = event.value
    return {"slots": slots, "values": values, "by_event": np.array([len(batch), -1, width])}


def trial(
    session: onnxruntime.InferenceSession, workload: Workload, size: int, bag: str, passes: int
) -> dict[str, float]:
    batches = workload.batches(size)
    feeds = [feed_of(batch, workload.width, bag) for batch in batches]
    logits = [session.run(None, feed)[0] for feed in feeds]
    difference = score_difference(batches, logits, most=0.02 if INT8 else 1e-4)
    rate = max(
        events_per_second(lambda feed: session.run(None, feed), feeds, len(workload.events))
        for _ in range(passes)
    )
    return {"events_per_second": rate, "score_difference": difference}


def main() -> None:
    workload = Workload(Path(sys.argv[1]))
    # The embedding and attention are a sliver of a wide network, whose trials take seconds each.
    wide = workload.projects
    sessions = {fused: Graph(workload, fused, INT8).session() for fused in (True, False)}
    settings = (
        product((4, 16, 64), ["token"], [True, False])
        if wide
        else product((8, 16, 32, 128), ["token", "event"], [True, False])
    )
    trial_passes, final_passes = (1, 3) if wide else (5, 50)
    trials = [
        (trial(sessions[f], workload, size, bag, trial_passes), size, bag, f)
        for size, bag, f in settings
    ]
    _, size, bag, fused = max(trials, key=lambda tried: tried[0]["events_per_second"])
    best = trial(sessions[fused], workload, size, bag, final_passes)
    chosen = {"batch": size, "bag": bag, "fused_attention": fused}
    print(json.dumps({**best, **chosen, "version": onnxruntime.__version__}))


if __name__ == "__main__":
    main()
