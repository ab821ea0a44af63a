"""Where requests wait for a player. It needs only Python itself:

    python evals/played/folder.py FOLDER ROLE PLAYER < responses.jsonl

stores the responses on standard input, then writes the player's next batch and prints its path.
"""

import hashlib
import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_BATCH_CHARACTERS = 85_000
_WAIT_SECONDS = 240


def name_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


class Tray:
    """One role's requests. Responses are kept, so a second measurement asks only what is new."""

    def __init__(self, folder: Path, role: str) -> None:
        self._root, self._folder = folder, folder / role
        for part in ("open", "taken", "responses", "instructions", "players"):
            (self._folder / part).mkdir(parents=True, exist_ok=True)

    def post(self, id: str, instructions: str, request: str) -> None:
        self._write(self._folder / "instructions" / name_of(instructions), instructions)
        if self.response(id) is None and not (self._folder / "taken" / id).exists():
            self._write(self._folder / "open" / id, f"{name_of(instructions)}\n{request}")

    def response(self, id: str) -> Any:
        path = self._folder / "responses" / id
        return json.loads(path.read_text()) if path.exists() else None

    def respond(self, line: str) -> None:
        id = json.loads(line)["id"]
        if not (self._folder / "taken" / id).exists():
            raise ValueError(f"no request has the id {id}")
        self._write(self._folder / "responses" / id, line)

    def next_batch(self, player: str) -> str:
        """First what the player took and has not answered. Instructions are given only once."""
        record = self._folder / "players" / f"{player}.json"
        state = json.loads(record.read_text()) if record.exists() else {"ids": [], "read": []}
        ids = [id for id in state["ids"] if self.response(id) is None] or self._take()
        parts = []
        for id in ids:
            instructions, request = (self._folder / "taken" / id).read_text().split("\n", 1)
            if instructions not in state["read"]:
                state["read"].append(instructions)
                text = (self._folder / "instructions" / instructions).read_text()
                parts.append(f"######## INSTRUCTIONS {instructions}\n{text}")
            parts.append(f"######## REQUEST {id}, under instructions {instructions}\n{request}")
        record.write_text(json.dumps(state | {"ids": ids}))
        if not ids:
            return "Finished." if self._is_finished else "Nothing yet. Ask again."
        batch = record.with_suffix(".txt")
        batch.write_text("\n\n".join(parts))
        return f"{len(ids)} requests: {batch}"

    def _write(self, path: Path, text: str) -> None:
        """All at once, since another process may be reading it."""
        draft = self._folder / f"{path.parent.name}-{path.name}"
        draft.write_text(text)
        draft.replace(path)

    def _take(self) -> list[str]:
        waiting, give_up_at = self._folder / "open", time.monotonic() + _WAIT_SECONDS
        while not (any(waiting.iterdir()) or self._is_finished or time.monotonic() > give_up_at):
            time.sleep(2)
        ids: list[str] = []
        size = 0
        for path in waiting.iterdir():
            with suppress(FileNotFoundError):  # another player was first
                size += path.stat().st_size
                if ids and size > _BATCH_CHARACTERS:
                    break
                ids.append(path.rename(self._folder / "taken" / path.name).name)
        return ids

    @property
    def _is_finished(self) -> bool:
        return (self._root / "finished").exists()


if __name__ == "__main__":
    tray = Tray(Path(sys.argv[1]), sys.argv[2])
    for response in filter(str.strip, sys.stdin):
        try:
            tray.respond(response)
        except (KeyError, ValueError) as error:
            print(f"Not stored ({error}): {response[:80]}")
    print(tray.next_batch(sys.argv[3]))
