"""One converted model, run on the calling thread."""

import mmap
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from balie_rag.inference.manifest import Manifest
from balie_rag.inference.tokenizer import Tokenizer


class Network:
    def __init__(self, folder: Path, tokenizers: dict[str, Tokenizer]) -> None:
        """`tokenizers` holds those already loaded: a multilingual one is larger than its model."""
        self.manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        self.fingerprint = self.manifest.fingerprint
        if self.manifest.tokenizer not in tokenizers:
            tokenizers[self.manifest.tokenizer] = Tokenizer(folder / "tokenizer.json")
        self.tokenizer = tokenizers[self.manifest.tokenizer]

        with (folder / "words.f16").open("rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._words = np.frombuffer(self._mapping, "<f2").reshape(-1, self.manifest.dimensions)
        self._positions = np.load(folder / "positions.npy")
        self._types = np.load(folder / "types.npy")

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a sequence for each core beats cores sharing a sequence
        options.enable_mem_pattern = False  # a plan would be kept for every sequence length
        self._session = onnxruntime.InferenceSession(
            folder / "graph.onnx", options, providers=["CPUExecutionProvider"]
        )

    def run(self, *texts: str) -> NDArray[np.float32]:
        """The pooled output for a text, or for a pair of texts."""
        tokens = self.tokenizer.encode(*texts, limit=self.manifest.max_tokens)
        embeddings = self._words[tokens.ids].astype(np.float32)
        if hasattr(mmap, "MADV_DONTNEED"):
            # Each row read maps its neighbours too, and soon the whole table would be resident.
            self._mapping.madvise(mmap.MADV_DONTNEED)
        embeddings += self._positions[: len(embeddings)]
        embeddings += self._types.take(tokens.type_ids, axis=0, mode="clip")
        output: NDArray[np.float32] = self._session.run(None, {"embeddings": embeddings[None]})[0]
        return output.ravel()
