"""The console's texts in each language, gathered from `words/` and the API's causes."""

import json
import tomllib
from pathlib import Path

from balie_contracts.causes import PLACEHOLDER, catalogue

WORDS = Path(__file__).parent / "words"
TRANSLATED = ("pt", "es", "nl")


def translation_modules() -> dict[str, str]:
    """A JavaScript module for each language, by file name, so that a browser loads only its own."""
    tables = [tomllib.loads(path.read_text("utf-8")) for path in sorted(WORDS.glob("*.toml"))]
    words = {english: entry for table in tables for english, entry in table.items()}
    modules = {}
    for language in ("en", *TRANSLATED):
        texts = {english: entry[language] for english, entry in words.items() if language in entry}
        causes = {
            code: PLACEHOLDER.sub(r"{\1}", entry[language]) for code, entry in catalogue().items()
        }
        body = json.dumps({"texts": texts, "causes": causes}, ensure_ascii=False)
        modules[f"js/words/{language}.js"] = f"export default {body};\n"
    return modules
