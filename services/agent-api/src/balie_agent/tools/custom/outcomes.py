"""Whether an answer says that an effect happened. A 2xx or a result alone does not."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from balie_agent.config.tools import CustomTool
from balie_agent.effects.ports import Refused
from balie_agent.tools.custom.fields import field_of, keep_fields
from balie_kit.errors import Unavailable

_ERROR_FIELD = re.compile(
    r"(user)?_?(errors?|erros?|errores|fout(en)?|err|exception|maintenance)"
    r"_?(code|message|msg|description)?",
    re.I,
)
_VERDICT_FIELD = re.compile(r"ok|success?|sucesso|exito|status|estado|result(ado|aat)?", re.I)
_BAD_VERDICT = re.compile(
    r"false|[45]\d\d|error?|fail(ed|ure)?|maintenance|unavailable|denied|declined|refused|rejected"
    r"|falh(a|ou)|recusad[oa]|fallid[oa]|rechazad[oa]|fout|mislukt|geweigerd",
    re.I,
)
_NOT_YET = re.compile(r"pending|wait(ing)?[ _-]?list(ed)?|pendi?ente|in afwachting", re.I)
_PROSE_FIELDS = {"text", "message", "msg", "detail", "title", "description"}
_PROSE_FIELDS |= {"reason", "mensagem", "mensaje", "bericht"}
_WRAPPERS = ("data", "result")
_PLAIN_YES = re.compile(r"(ok|accepted|created|done|success(ful)?|true|null)?[.!]?", re.I)
# In the first clause, since a confirmation may go on: "Booked. Do not eat beforehand."
_PLAIN_NO = re.compile(
    r"\W*(error?|fout|false|sorry|unfortunately|desculpe|infelizmente|lo siento|helaas"
    r"|no(?! (problem|worries)))\b|\s*<(!doctype|html)|[^.,:;\n]*"
    r"(n['’]t\b|\b(not|cannot|unable|failed|n[aã]o|falh(a|ou)|no se|no fue|niet|mislukt)\b)"
    r"(?!( \w+)? (charged|cobra\w+))",
    re.I,
)


def confirm(answer: Any, tool: CustomTool, fill: Callable[[str], str]) -> None:
    """Raises `Refused` if it certainly did not happen, and `Unavailable` if that is unknown."""
    assert tool.effect
    success, refusal = tool.effect.success, tool.effect.refusal
    if isinstance(answer, str | bool):
        answer = {"text": str(answer)}
    quoted = json.dumps(answer, ensure_ascii=False)[:200]
    if refusal and _fits(answer, refusal, fill):
        said = "; ".join(str(field_of(answer, path))[:200] for path in refusal)
        raise Refused(f"The business's system refused. {said}")
    if _reports_failure(answer, success) or (not success and _holds_failure(answer)):
        raise Unavailable(f"The answer reports an error: {quoted}")
    if not _fits(answer, success, fill):
        raise Unavailable(f"The answer does not fit `effect.success`: {quoted}")
    if not success and not _is_plausible(answer, tool):
        raise Unavailable(f"The answer confirms nothing, without `effect.success`: {quoted}")


def _fits(answer: Any, shape: Mapping[str, Sequence[str]], fill: Callable[[str], str]) -> bool:
    return all(
        any(_matches(field_of(answer, path), pattern, fill) for pattern in patterns)
        for path, patterns in shape.items()
    )


def _matches(value: Any, pattern: str, fill: Callable[[str], str]) -> bool:
    if value in (None, "", [], {}) or (value is False and pattern == "*"):
        return False
    try:
        return Decimal(str(value)) == Decimal(fill(pattern))
    except InvalidOperation:
        # Filled after the split, so that a `*` in an argument is only a `*`.
        wanted = ".*".join(re.escape(fill(part)) for part in pattern.split("*"))
        return bool(re.fullmatch(wanted, str(value), re.IGNORECASE | re.DOTALL))


def _reports_failure(answer: Any, explained: Collection[str]) -> bool:
    """A field that `success` names is not judged: to some tools, `rejected` is success."""
    return isinstance(answer, dict) and any(
        _is_error(name, value)
        or (_VERDICT_FIELD.fullmatch(name) and _BAD_VERDICT.fullmatch(str(value)))
        for name, value in answer.items()
        if name not in explained
    )


def _holds_failure(answer: Any) -> bool:
    """At any depth, as in GraphQL or under `data`."""
    if isinstance(answer, dict):
        return _reports_failure(answer, ()) or any(map(_holds_failure, answer.values()))
    return isinstance(answer, list) and any(map(_holds_failure, answer))


def _says_no(answer: Any) -> bool:
    """As `{"booked": false}` does, or a place on a waiting list."""
    if not isinstance(answer, dict):
        return False
    rest = _beside_prose({k: v for k, v in answer.items() if not _ERROR_FIELD.fullmatch(k)})
    has_verdict = any(_VERDICT_FIELD.fullmatch(name) for name in answer.keys() - _WRAPPERS)
    return (
        (bool(rest) and all(value is False for value in rest))
        or bool(_NOT_YET.fullmatch(str(answer.get("status"))))
        or (not has_verdict and any(_says_no(answer.get(name)) for name in _WRAPPERS))
    )


def _beside_prose(answer: dict[str, Any]) -> list[Any]:
    return [
        value
        for name, value in answer.items()
        if value is not None and name.lower() not in {*_PROSE_FIELDS, "code"}
    ]


def _is_error(name: str, value: Any) -> bool:
    return bool(_ERROR_FIELD.fullmatch(name) and value) and str(value).lower() not in ("0", "ok")


def _is_plausible(answer: Any, tool: CustomTool) -> bool:
    if not isinstance(answer, dict) or not answer:
        return True
    if _says_no(answer):
        return False
    prose = [str(value) for name, value in answer.items() if name.lower() in _PROSE_FIELDS]
    is_only_prose = bool(prose) and not _beside_prose(answer)
    if not tool.http:  # MCP and Python have a way of their own to report an error
        return not (is_only_prose and any(map(_PLAIN_NO.match, prose)))
    if is_only_prose:  # to code, a notice of maintenance looks like a sentence of confirmation
        return all(map(_PLAIN_YES.fullmatch, prose))
    return not tool.keep or bool(keep_fields(answer, tool.keep))
