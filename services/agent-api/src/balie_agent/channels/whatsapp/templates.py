"""Reads one of Meta's templates as a form with blanks, and fills it in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from balie_agent.channels.whatsapp.envelope import list_at, text_at
from balie_contracts.templates import MessageTemplate
from balie_kit.errors import Invalid

Parameters = list[str] | dict[str, str]

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_MEDIA_HEADERS = ("image", "document", "video")
_PLAIN_BUTTONS = ("QUICK_REPLY", "PHONE_NUMBER", "URL")


@dataclass(frozen=True)
class Blank:
    name: str  # ours, which is unique across the template's components
    component: tuple[tuple[str, str], ...]  # what Meta needs to know where it goes
    parameter_name: str | None = None  # Meta's, unless the template numbers its parameters
    type: str = "text"

    def parameter(self, value: str) -> dict[str, Any]:
        if self.type != "text":
            return {"type": self.type, self.type: {"link": value}}
        named = {"parameter_name": self.parameter_name} if self.parameter_name else {}
        return {"type": "text", "text": value, **named}


@dataclass(frozen=True)
class Form:
    name: str
    language: str
    text: str  # with `{{name}}` for each blank
    blanks: list[Blank]
    obstacle: str | None  # why Balie cannot send it

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(blank.name for blank in self.blanks))

    def describe(self) -> MessageTemplate:
        return MessageTemplate(
            name=self.name,
            language=self.language,
            text=self.text,
            parameter_count=len(self.names),
            parameter_names=self.names,
        )

    def fill(self, parameters: Parameters) -> tuple[str, list[dict[str, Any]]]:
        """What the customer reads, and the `components` to send."""
        values = self._values(parameters)
        components = [
            dict(where) | {"parameters": [each.parameter(values[each.name]) for each in blanks]}
            for where, blanks in groupby(self.blanks, lambda blank: blank.component)
        ]
        return _PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]), self.text), components

    def _values(self, given: Parameters) -> dict[str, str]:
        it = f"The template `{self.name}`"
        if self.obstacle:
            raise Invalid(f"{it} cannot be sent: it has {self.obstacle}.")
        named = given if isinstance(given, dict) else dict(zip(self.names, given, strict=False))
        if len(given) != len(self.names) or set(named) != set(self.names):
            wanted = f"these parameters: {', '.join(self.names)}" if self.names else "no parameters"
            raise Invalid(f"{it} takes {wanted}.")
        for blank in self.blanks:
            if blank.type != "text" and not named[blank.name].strip().startswith("https://"):
                raise Invalid(f"{it} needs the https:// address of its {blank.type} as `header`.")
        return {name: one_line(value) for name, value in named.items()}


def read_form(template: Any) -> Form:
    paragraphs, blanks, obstacles = list[str](), list[Blank](), list[str]()
    for component in list_at(template, "components"):
        type, format = text_at(component, "type").lower(), text_at(component, "format").lower()
        text = text_at(component, "text")
        if type == "header" and format in _MEDIA_HEADERS:
            paragraphs.append("{{header}}")
            blanks.append(Blank("header", (("type", type),), type=format))
        elif type in ("header", "body", "footer") and format in ("", "text"):
            if type == "header":  # it counts from 1, as the body does
                text = re.sub(r"\{\{\s*1\s*\}\}", "{{header}}", text)
            paragraphs.append(text)
            blanks += _blanks_in(text, type, numbered=text != text_at(component, "text"))
        elif type == "buttons":
            labels = []
            for index, button in enumerate(list_at(component, "buttons")):
                kind, url = text_at(button, "type"), text_at(button, "url")
                if kind not in _PLAIN_BUTTONS:
                    obstacles.append(f"a button of the type {kind}")
                if found := _PLACEHOLDER.search(url):
                    where = (("type", "button"), ("sub_type", "url"), ("index", str(index)))
                    name = f"button_{index + 1}"
                    blanks.append(Blank(name, where, None if found[1].isdecimal() else found[1]))
                    url = url.replace(found[0], "{{" + name + "}}")
                labels.append(f"[{': '.join(filter(None, [text_at(button, 'text'), url]))}]")
            paragraphs.append(" ".join(labels))
        else:
            obstacles.append(f"a {' '.join(filter(None, [format, type]))}")
    if text_at(template, "category") == "AUTHENTICATION":
        obstacles.append("a sign-in code, which does not belong in a conversation's history")
    text = "\n\n".join(filter(None, paragraphs))
    obstacle = " and ".join(obstacles) or None
    return Form(text_at(template, "name"), text_at(template, "language"), text, blanks, obstacle)


def numbered_body(values: list[str]) -> list[dict[str, Any]]:
    """The `components` of the commonest form, for when Meta does not show us its templates."""
    parameters = [{"type": "text", "text": one_line(value)} for value in values]
    return [{"type": "body", "parameters": parameters}] if values else []


def one_line(text: str) -> str:
    """Meta refuses a parameter with a line break, a tab or a run of spaces."""
    return " ".join(text.split())


def _blanks_in(text: str, component: str, numbered: bool) -> Iterator[Blank]:
    names = list(dict.fromkeys(_PLACEHOLDER.findall(text)))
    if all(name.isdecimal() for name in names):
        names, numbered = sorted(names, key=int), True
    for name in names:
        yield Blank(name, (("type", component),), None if numbered else name)
