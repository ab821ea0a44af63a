"""Runs checks one by one, and keeps what each one finds."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from balie_contracts.health import Finding, Level
from balie_kit.errors import BalieError
from balie_kit.llm.port import ModelError

SECONDS = 20  # for a call to something that is being checked


class Report:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._subject = ""

    @property
    def faults(self) -> int:
        return sum(finding.level == "fault" for finding in self.findings)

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
        self.say("ok", text)

    def note(self, text: str) -> None:
        """Something that works as it is, but that may not be what was meant."""
        self.say("note", text)

    def fault(self, text: str) -> None:
        self.say("fault", text)

    def say(self, level: Level, text: str) -> None:
        self.add(Finding(level=level, subject=self._subject, text=text.strip()))

    def add(self, finding: Finding) -> None:
        self.findings.append(finding)


def of_account(subject: str, account: str) -> str:
    return subject if account == "default" else f"{subject} ({account})"
