"""A BERT encoder with 8-bit matrix products, for one unpadded sequence at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from balie_rag.inference.manifest import Pooling

Weights = dict[str, NDArray[Any]]


_RUNTIME = "com.microsoft"


def build_graph(weights: Weights, config: dict[str, Any], pooling: Pooling) -> ModelProto:
    """From `embeddings` (word + position + type; 1 x tokens x width) to one pooled row."""
    graph = _Graph(weights, config)
    hidden = graph.normalise("embeddings", "embeddings.LayerNorm")
    layers = config["num_hidden_layers"]
    for index in range(layers):
        # Where only the first token is read, the last layer need not compute the others.
        only_first = index == layers - 1 and pooling != "mean"
        hidden = graph.layer(hidden, f"encoder.layer.{index}", only_first)
    if pooling == "mean":
        hidden = graph.node("ReduceMean", [hidden], axes=[1])
    elif pooling == "score":
        roberta = "classifier.out_proj.weight" in weights
        hidden = graph.exact_linear(hidden, "classifier.dense" if roberta else "pooler.dense")
        hidden = graph.node("Tanh", [hidden])
        hidden = graph.exact_linear(hidden, "classifier.out_proj" if roberta else "classifier")

    shape: list[int | str] = [1, "tokens", config["hidden_size"]]
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )


class _Levelled(NamedTuple):
    value: str
    peaks: str  # what each token was divided by
    channels: NDArray[np.float32] | None  # what each channel was divided by


class _Graph:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.weights = weights
        self.heads = config["num_attention_heads"]
        self.epsilon = np.array(config.get("layer_norm_eps", 1e-12), np.float32)
        self.channel_sizes: dict[str, NDArray[np.float32]] = {}
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def layer(self, hidden: str, name: str, only_first: bool) -> str:
        levelled = self.level(hidden)
        key = self.linear(levelled, f"{name}.attention.self.key")
        value = self.linear(levelled, f"{name}.attention.self.value")
        if only_first:
            hidden = self.node("Gather", [hidden, self.constant(np.zeros(1, np.int64))], axis=1)
            levelled = self.level(hidden)
        query = self.linear(levelled, f"{name}.attention.self.query")
        attended = self.node(
            "MultiHeadAttention", [query, key, value], domain=_RUNTIME, num_heads=self.heads
        )
        hidden = self.residual(attended, hidden, f"{name}.attention.output")
        wide = self.linear(self.level(hidden), f"{name}.intermediate.dense")
        return self.residual(
            self.node("FastGelu", [wide], domain=_RUNTIME), hidden, f"{name}.output"
        )

    def residual(self, value: str, skip: str, name: str) -> str:
        total = self.node("Add", [self.linear(self.level(value), f"{name}.dense"), skip])
        return self.normalise(total, f"{name}.LayerNorm")

    def normalise(self, value: str, name: str) -> str:
        """Spelt out, since that is several times faster on Arm than the fused operator."""
        centred = self.node("Sub", [value, self.node("ReduceMean", [value], axes=[-1])])
        variance = self.node("ReduceMean", [self.node("Mul", [centred, centred])], axes=[-1])
        spread = self.node("Sqrt", [self.node("Add", [variance, self.constant(self.epsilon)])])
        standard = self.node("Mul", [centred, self.node("Reciprocal", [spread])])
        gain, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        scaled = self.node("Mul", [standard, self.constant(gain)])
        output = self.node("Add", [scaled, self.constant(bias)])
        self.channel_sizes[output] = np.sqrt(np.hypot(gain, bias) + 1e-3)
        return output

    def level(self, value: str) -> _Levelled:
        """Evens out channels and tokens, since all of them share one 8-bit scale."""
        channels = self.channel_sizes.get(value)
        if channels is not None:
            value = self.node("Mul", [value, self.constant(1 / channels)])
        peaks = self.node("ReduceMax", [self.node("Abs", [value])], axes=[-1])
        peaks = self.node("Add", [peaks, self.constant(np.array(1e-9, np.float32))])
        return _Levelled(
            self.node("Mul", [value, self.node("Reciprocal", [peaks])]), peaks, channels
        )

    def linear(self, levelled: _Levelled, name: str) -> str:
        weight = self.tensor(f"{name}.weight")
        if levelled.channels is not None:
            weight *= levelled.channels
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127
        # Unsigned, because signed weights can overflow on x86 processors without VNNI.
        quantised = (np.rint(weight.T / scales) + 128).astype(np.uint8)
        constants = map(self.constant, (quantised, scales, np.array(128, np.uint8)))
        product = self.node("DynamicQuantizeMatMul", [levelled.value, *constants], domain=_RUNTIME)
        restored = self.node("Mul", [product, levelled.peaks])
        return self.node("Add", [restored, self.constant(self.tensor(f"{name}.bias"))])

    def exact_linear(self, value: str, name: str) -> str:
        product = self.node("MatMul", [value, self.constant(self.tensor(f"{name}.weight").T)])
        return self.node("Add", [product, self.constant(self.tensor(f"{name}.bias"))])

    def tensor(self, name: str) -> NDArray[np.float32]:
        return self.weights[name].astype(np.float32)

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
