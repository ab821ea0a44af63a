"""A chunk's encoding as the bytes in its row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from balie_rag.retrieval.ports import Encoding
from balie_rag.schema import Chunk

ENCODING_COLUMNS = (Chunk.vector, Chunk.windows, Chunk.window_vectors, Chunk.terms, Chunk.tokens)

# Half precision moves a cosine by less than 0.001, and halves what a search has to read.
_FLOAT, _INTEGER = "<f2", "<i4"


def pack(encoding: Encoding) -> dict[str, Any]:
    return {
        "vector": pack_floats(encoding.vector),
        "windows": np.array(encoding.windows, _INTEGER).tobytes(),
        "window_vectors": pack_floats(encoding.window_vectors),
        "terms": np.array(sorted(encoding.terms.items()), _INTEGER).tobytes(),
        "tokens": encoding.tokens,
    }


def unpack(row: Any) -> Encoding:
    vector = unpack_floats(row.vector)
    return Encoding(
        vector=vector,
        windows=[(start, end) for start, end in unpack_pairs(row.windows).tolist()],
        window_vectors=unpack_floats(row.window_vectors).reshape(-1, len(vector)),
        terms=unpack_terms(row.terms),
        tokens=row.tokens,
    )


def pack_floats(floats: NDArray[np.float32]) -> bytes:
    return floats.astype(_FLOAT).tobytes()


def unpack_floats(data: bytes) -> NDArray[np.float32]:
    return np.frombuffer(data, _FLOAT).astype(np.float32)


def unpack_pairs(data: bytes) -> NDArray[np.int32]:
    return np.frombuffer(data, _INTEGER).reshape(-1, 2)


def unpack_terms(data: bytes) -> dict[int, int]:
    terms, counts = unpack_pairs(data).T.tolist()
    return dict(zip(terms, counts, strict=True))
