"""Haystack components that run the two models on ONNX Runtime, with 8-bit weights.

Haystack's own ONNX backend needs Optimum, which does not install beside this Transformers. These
take the same steps with ONNX Runtime's tools: export, fuse the operators, quantise.
"""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from haystack import Document, component
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

_FOLDER = Path("onnx-models")  # in the peers' environment, where a peer is started
_MOST_TOKENS = 512


class Network:
    """Each core takes one unpadded sequence at a time, which is faster than a padded batch."""

    def __init__(self, name: str, *, scores: bool) -> None:
        path = _FOLDER / f"{name.replace('/', '--')}.onnx"
        if not path.exists():
            _convert(name, path, scores)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options)
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._threads = ThreadPoolExecutor(os.cpu_count())

    def run(self, *texts: list[str]) -> list[Any]:
        """An output for each text, or for each pair from two lists."""
        sequences = self._tokenizer(*texts, truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        return list(self._threads.map(self._run, sequences))

    def _run(self, ids: list[int]) -> Any:
        return self._session.run(None, {"ids": np.array([ids])})[0][0]


@component
class TextEmbedder:
    def __init__(self, network: Network) -> None:
        self._network = network

    @component.output_types(embedding=list[float])  # type: ignore[untyped-decorator]
    def run(self, text: str) -> dict[str, Any]:
        return {"embedding": self._network.run([text])[0].tolist()}


@component
class DocumentEmbedder:
    def __init__(self, network: Network) -> None:
        self._network = network

    @component.output_types(documents=list[Document])  # type: ignore[untyped-decorator]
    def run(self, documents: list[Document]) -> dict[str, Any]:
        pairs = zip(documents, self._network.run(_titled(documents)), strict=True)
        return {"documents": [replace(each, embedding=row.tolist()) for each, row in pairs]}


@component
class Ranker:
    def __init__(self, network: Network) -> None:
        self._network = network

    @component.output_types(documents=list[Document])  # type: ignore[untyped-decorator]
    def run(self, query: str, documents: list[Document]) -> dict[str, Any]:
        scores = self._network.run([query] * len(documents), _titled(documents))
        best = np.argsort(-np.ravel(scores), kind="stable")
        return {"documents": [documents[index] for index in best]}


def _titled(documents: list[Document]) -> list[str]:
    return [f"{each.meta['title']}\n{each.content}" for each in documents]


class _Pooled(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, name: str, scores: bool) -> None:
        super().__init__()
        kind = AutoModelForSequenceClassification if scores else AutoModel
        self.model = kind.from_pretrained(name, dtype="float32", attn_implementation="eager")
        self.scores = scores

    def forward(self, ids: Any) -> Any:
        output = self.model(input_ids=ids)[0]
        return output if self.scores else torch.nn.functional.normalize(output[:, 0])


def _convert(name: str, target: Path, scores: bool) -> None:
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        exported, fused, quantised = (f"{folder}/{step}.onnx" for step in range(3))
        torch.onnx.export(
            _Pooled(name, scores).eval(),
            (torch.full((1, 16), 5),),
            exported,
            input_names=["ids"],
            dynamic_axes={"ids": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )
        optimize_model(exported, opt_level=0).save_model_to_file(fused)
        types = {"DefaultTensorType": onnx.TensorProto.FLOAT}  # of the fused operators' outputs
        operators = ["MatMul", "Attention"]
        quantize_dynamic(fused, quantised, operators, per_channel=True, extra_options=types)
        Path(quantised).rename(target)
