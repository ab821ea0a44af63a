"""A BERT encoder in ONNX Runtime's fused operators, for one unpadded sequence at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from balie_rag.inference.manifest import Pooling

Weights = dict[str, NDArray[Any]]

_BLOCK = 128  # weights that share one scale
_RUNTIME = "com.microsoft"


def build_graph(weights: Weights, config: dict[str, Any], pooling: Pooling) -> ModelProto:
    """From `embeddings` (word + position + type; 1 x tokens x width) to one pooled row."""
    graph = _Graph(weights, config)
    hidden = graph.node(
        "LayerNormalization",
        ["embeddings", *graph.parameters("embeddings.LayerNorm")],
        epsilon=graph.epsilon,
    )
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

    shape = [1, "tokens", config["hidden_size"]]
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


class _Graph:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.weights = weights
        self.heads = config["num_attention_heads"]
        self.epsilon = config.get("layer_norm_eps", 1e-12)
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def layer(self, hidden: str, name: str, only_first: bool) -> str:
        key = self.linear(hidden, f"{name}.attention.self.key")
        value = self.linear(hidden, f"{name}.attention.self.value")
        if only_first:
            first = self.constant(np.zeros(1, np.int64))
            hidden = self.node("Gather", [hidden, first], axis=1)
        query = self.linear(hidden, f"{name}.attention.self.query")
        attended = self.node(
            "MultiHeadAttention", [query, key, value], domain=_RUNTIME, num_heads=self.heads
        )
        hidden = self.residual(attended, hidden, f"{name}.attention.output")
        wide = self.linear(hidden, f"{name}.intermediate.dense")
        return self.residual(self.node("Gelu", [wide], domain=_RUNTIME), hidden, f"{name}.output")

    def residual(self, value: str, skip: str, name: str) -> str:
        inputs = [self.linear(value, f"{name}.dense"), skip, *self.parameters(f"{name}.LayerNorm")]
        return self.node("SkipLayerNormalization", inputs, domain=_RUNTIME, epsilon=self.epsilon)

    def linear(self, value: str, name: str) -> str:
        weight = self.tensor(f"{name}.weight")
        rows, columns = weight.shape
        blocks = np.pad(weight, ((0, 0), (0, -columns % _BLOCK))).reshape(rows, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        quantised = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        bias = self.constant(self.tensor(f"{name}.bias"))
        return self.node(
            "MatMulNBits",
            [value, self.constant(quantised), self.constant(scales), "", "", bias],
            domain=_RUNTIME,
            K=columns,
            N=rows,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,  # the activations are 8-bit too
        )

    def exact_linear(self, value: str, name: str) -> str:
        product = self.node("MatMul", [value, self.constant(self.tensor(f"{name}.weight").T)])
        return self.node("Add", [product, self.constant(self.tensor(f"{name}.bias"))])

    def parameters(self, name: str) -> list[str]:
        return [self.constant(self.tensor(f"{name}.{part}")) for part in ("weight", "bias")]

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
