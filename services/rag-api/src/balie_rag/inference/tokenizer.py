"""Text to token ids."""

from pathlib import Path

import tokenizers


class Tokenizer:
    """Runs of white space count as one space, so counts add up word by word."""

    def __init__(self, path: Path) -> None:
        spec = tokenizers.Tokenizer.from_file(path)
        spec.padding = None
        spec.truncation = None
        self._compiled = spec.compile()

    def encode(self, *texts: str, limit: int) -> tokenizers.Encoding:
        """One text or a pair, with the model's special tokens, cut to `limit`."""
        tidy = [_tidy(text) for text in texts]
        return self._compiled.encode(
            tidy[0] if len(tidy) == 1 else tidy,
            encode_special_tokens=True,  # a typed "[SEP]" is text
            truncation=tokenizers.Truncation(limit),
        )

    def count(self, text: str) -> int:
        return len(
            self._compiled.encode(_tidy(text), add_special_tokens=False, encode_special_tokens=True)
        )


def _tidy(text: str) -> str:
    return " ".join(text.split())
