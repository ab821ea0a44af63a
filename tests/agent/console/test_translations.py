"""Every text of the console, and every cause that the API gives, is worded in every language."""

import ast
import re
import tomllib
from collections import Counter
from pathlib import Path

import balie_agent
import balie_contracts.causes
import balie_kit
import balie_rag
from balie_agent.console.routes import STATIC
from balie_agent.console.translations import TRANSLATED, WORDS
from balie_contracts.causes import PLACEHOLDER, catalogue, cause_of, sentences
from balie_kit import errors

SCRIPTS = {p: p.read_text("utf-8") for p in STATIC.rglob("*.js") if p.name != "i18n.js"}
STAFF_SIDE = ("commerce", "console", "effects", "handoffs", "reports", "runs", "staff", "trials")
ERRORS = {*vars(errors), "Refused", "NotSent", "Pending", "Doubtful"} - {"Misconfigured"}
STRING = r'"(?:[^"\\\n]|\\.)*"'


def entries(folder):
    tables = [tomllib.loads(path.read_text("utf-8")) for path in folder.glob("*.toml")]
    return [entry for table in tables for entry in table.items()]


def arguments(script, start):
    """The arguments of the call whose opening bracket ends at `start`."""
    found, depth = [""], 0
    for token in re.compile(f"{STRING}|.", re.DOTALL).finditer(script, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0:
            break
        if token[0] == "," and depth == 0:
            found.append("")
        else:
            found[-1] += token[0]
    return [argument.strip() for argument in found]


def calls():
    """Each text given to `t` or `plural`, with the source of its values and its file's name."""
    for path, script in SCRIPTS.items():
        for call in re.finditer(r"(?<![\w$])(t|plural)\(", script):
            given = arguments(script, call.end())
            texts, values = (given[:1], given[1:]) if call[1] == "t" else (given[1:3], given[3:])
            for text in texts:
                assert re.fullmatch(STRING, text), f"{path.name}: write the text in place: {text}"
                names = " ".join(values) + (" count" if call[1] == "plural" else "")
                yield ast.literal_eval(text), names, path.name


def blanks(text):
    return {name for name, _ in PLACEHOLDER.findall(text)}


def test_every_text_is_translated_and_every_translation_is_used():
    used, listed = {text for text, _, _ in calls()}, dict(entries(WORDS)).keys()
    assert sorted(used - listed) == [], "add these to a file in console/words"
    assert sorted(listed - used) == [], "remove these from console/words"


def test_a_text_is_given_the_values_that_it_names():
    for text, values, file in calls():
        if "..." not in values:
            assert blanks(text) <= set(re.findall(r"\w+", values)), (file, text)


def test_every_language_has_the_blanks_of_the_english():
    texts = [{"en": english} | entry for english, entry in entries(WORDS)]
    for entry in [*texts, *catalogue().values()]:
        assert entry.keys() - {"api", "assembled"} == {"en", *TRANSLATED}, entry["en"]
        for language in TRANSLATED:
            assert entry[language].strip(), (language, entry["en"])
            assert blanks(entry[language]) == blanks(entry["en"]), (language, entry["en"])


def test_nothing_is_listed_twice():
    for folder in (WORDS, Path(balie_contracts.causes.__file__).parent):
        counts = Counter(key for key, _ in entries(folder))
        assert [key for key, count in counts.items() if count > 1] == []


def test_each_listed_sentence_leads_to_its_own_code_and_values():
    for code, entry in catalogue().items():
        assert re.fullmatch(r"[a-z][a-z0-9_]+", code)
        for sentence in sentences(entry):
            nested = sentence.replace("{cause}", "The message is empty.")
            cause = cause_of(PLACEHOLDER.sub("12", nested))
            assert cause.code == code
            assert blanks(entry["en"]) <= cause.params.keys(), code


def said(node):
    """The sentence that an expression writes, with 12 for each of its values."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(part.value if isinstance(part, ast.Constant) else "12" for part in parts)


def test_every_error_that_the_staff_side_raises_has_a_code():
    root = Path(balie_agent.__file__).parent
    paths = [path for folder in STAFF_SIDE for path in (root / folder).rglob("*.py")]
    paths += (Path(balie_rag.__file__).parent / "ingestion/readers").glob("*.py")
    raised = [
        said(node.args[0])
        for path in paths
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ERRORS and node.args
    ]
    # One that starts with a value is put together elsewhere, and one in lower case and with a colon
    # names a parameter, which only a program can get wrong.
    worded = [text for text in raised if not re.match(r"12|\w+: |The console has no such", text)]
    uncoded = [text for text in worded if not cause_of(text)]
    assert uncoded == [], "list these in balie_contracts/causes"


def test_the_server_still_says_each_listed_sentence():
    packages = (balie_agent, balie_contracts, balie_kit, balie_rag)
    paths = [path for each in packages for path in Path(each.__file__).parent.rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in paths)
    source = re.sub(r"""["']\s*\n\s*f?["']""", "", source)  # a sentence that is split over lines
    source = source.replace('\\"', '"')
    gone = [
        sentence
        for entry in catalogue().values()
        if not entry.get("assembled")  # put together from parts, so a test of its own provokes it
        for sentence in sentences(entry)
        if not all(part in source for part in PLACEHOLDER.sub("\0", sentence).split("\0"))
    ]
    assert gone == [], "reword or remove these in balie_contracts/causes"
