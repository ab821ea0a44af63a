"""Runs checks one by one, and prints a line for each."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer
from pydantic import ValidationError

from balie_kit.errors import BalieError
from balie_kit.llm.port import ModelError

_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}


class Report:
    def __init__(self) -> None:
        self.faults = 0
        self._subject = ""

    @contextmanager
    def checking(self, subject: str, fix: str = "") -> Iterator[None]:
        """An error inside is a fault of this subject, and the other checks go on."""
        self._subject = subject
        try:
            yield
        except (BalieError, ModelError) as error:
            text = str(error)
            self.fault(f"{text}{'' if text.endswith(('.', '?')) else '.'} {fix}")
        except ValidationError as error:  # its own message would show the values
            names = (
                f"BALIE_{each['loc'][0]}".upper() + f": {each['msg']}" for each in error.errors()
            )
            self.fault("; ".join(names))
        except Exception as error:  # as could this one's
            self.fault(f"The check failed with {type(error).__name__}. {fix}")

    def ok(self, text: str) -> None:
        self._print("ok", text)

    def note(self, text: str) -> None:
        """Something that works as it is, but that may not be what was meant."""
        self._print("note", text)

    def fault(self, text: str) -> None:
        self.faults += 1
        self._print("FAULT", text)

    def _print(self, level: str, text: str) -> None:
        label = typer.style(f"{level:<5}", fg=_COLOURS[level])
        typer.echo(f"{label}  {self._subject}: {text.strip()}")


def of_account(subject: str, account: str) -> str:
    return subject if account == "default" else f"{subject} ({account})"
