"""Turns a BERT-family checkpoint into an 8-bit ONNX graph and a table of word embeddings.

Run as `python -m balie_rag.inference.convert ROLE SOURCE TARGET`. It has a process of its own,
so that the server neither imports `onnx` nor keeps the memory that converting takes.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, in which some checkpoints are stored)
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from balie_kit.errors import Misconfigured
from balie_rag.inference.graph import Weights, build_graph
from balie_rag.inference.manifest import FORMAT, Manifest, Pooling, Role
from balie_rag.inference.tokenizer import Tokenizer

MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
_PROBE = "Ação, coördinatie, ¿Señor? It's R$ 1.299,90 (nº 7) – ＡＢＣ ﬁm 日本語 😀 https://a.b/c_d"


def convert(role: Role, source: Path, target: Path) -> None:
    config = _read_json(source / "config.json")
    _check_architecture(config)
    weights = _read_weights(source / "model.safetensors")
    pooling = _pooling(source) if role == "embedder" else _head(weights)
    (target / "graph.onnx").write_bytes(build_graph(weights, config, pooling).SerializeToString())

    # RoBERTa counts positions from just past its padding token.
    first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    positions = weights["embeddings.position_embeddings.weight"][first:]
    words = weights["embeddings.word_embeddings.weight"]
    words.astype("<f2").tofile(target / "words.f16")
    types = weights["embeddings.token_type_embeddings.weight"]
    np.save(target / "positions.npy", positions.astype(np.float32))
    np.save(target / "types.npy", types.astype(np.float32))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")

    limit = _read_json(source / "sentence_bert_config.json").get("max_seq_length") or 512
    prompts = _read_json(source / "config_sentence_transformers.json").get("prompts") or {}
    manifest = Manifest(
        fingerprint="",
        tokenizer=_tokenizer_identity(source / "tokenizer.json"),
        dimensions=words.shape[1],
        max_tokens=min(limit, len(positions)),
        pooling=pooling,
        query_prompt=prompts.get("query") or "",
        passage_prompt=prompts.get("document") or prompts.get("passage") or "",
    )
    digest = hashlib.sha256(f"{FORMAT}{manifest.model_dump_json()}".encode())
    with (source / "model.safetensors").open("rb") as file:
        digest.update(hashlib.file_digest(file, "sha256").digest())
    manifest.fingerprint = digest.hexdigest()[:16]
    (target / "manifest.json").write_text(manifest.model_dump_json(), encoding="utf-8")


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _check_architecture(config: dict[str, Any]) -> None:
    for key, default, supported in (
        ("model_type", None, MODEL_TYPES),
        ("hidden_act", "gelu", ("gelu",)),
        ("position_embedding_type", "absolute", ("absolute",)),
    ):
        if (value := config.get(key, default)) not in supported:
            raise Misconfigured(f"its {key} is {value!r}; supported: {', '.join(supported)}")


def _read_weights(path: Path) -> Weights:
    return {
        name.removeprefix("bert.")
        .removeprefix("roberta.")
        .replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias"): tensor
        for name, tensor in load_file(path).items()
    }


def _pooling(source: Path) -> Pooling:
    """As sentence-transformers would pool: by the model's own setting, or else the mean."""
    for module in _read_json(source / "modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind not in ("Transformer", "Pooling", "Normalize"):
            raise Misconfigured(f"it has a {kind} module, which is not supported")
    config = _read_json(source / "1_Pooling" / "config.json")
    modes = [
        key.removeprefix("pooling_mode_")
        for key, enabled in config.items()
        if key.startswith("pooling_mode_") and enabled
    ]
    mode = config.get("pooling_mode") or "+".join(modes) or "mean"
    if mode in ("cls", "cls_token"):
        return "first"
    if mode in ("mean", "mean_tokens"):
        return "mean"
    raise Misconfigured(f"it pools by {mode}; supported: the first token, or the mean")


def _head(weights: Weights) -> Pooling:
    scores = weights.get("classifier.out_proj.weight", weights.get("classifier.weight"))
    if scores is None or len(scores) != 1:
        raise Misconfigured("it is not a cross-encoder that gives one relevance score")
    return "score"


def _tokenizer_identity(path: Path) -> str:
    """Equal for tokenizers that differ only in how their files spell the same rules."""
    spec = _read_json(path)
    probe = Tokenizer(path).encode(_PROBE, limit=512).ids
    identity = json.dumps([spec["model"], spec["post_processor"], probe], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


if __name__ == "__main__":
    try:
        convert(
            "embedder" if sys.argv[1] == "embedder" else "reranker",
            Path(sys.argv[2]),
            Path(sys.argv[3]),
        )
    except (Misconfigured, SafetensorError, OSError, ValueError) as error:
        sys.exit(str(error))
    except KeyError as error:
        sys.exit(f"it lacks {error}")
