"""`make eval`, on a part of the demo's set and with the services in this process."""

import json
from contextlib import nullcontext
from dataclasses import replace

import pytest
import typer
from typer.testing import CliRunner

from balie_cli.knowledge import mirror_folder
from balie_evals.datasets import QuestionSet, SetDocument, SetQuestion
from balie_evals.questions.evaluation import fingerprint_of
from balie_evals.questions.reading import DEMO_SET, read_golden
from balie_evals.results.baseline import load_baseline
from balie_evals.results.intervals import wilson
from balie_evals.results.models import Section
from balie_kit.commands.connection import LocalServices, client
from balie_kit.logs import configure_logging
from balie_kit.settings import CommonSettings
from balie_rag.ingestion import preparation
from balie_rag.library import search
from regression import __main__ as regression
from regression import gate
from regression.demo_services import environment_for
from regression.public_slice import sliced
from tests.support.desk import DEMO
from tests.support.rag import ADMIN_KEY, rag_api


@pytest.fixture(scope="module")
def make_eval(demo_rag, tmp_path_factory):
    """With a baseline recorded from the product as it is."""
    folder = tmp_path_factory.mktemp("regression")
    questions = read_golden(DEMO_SET).questions
    of_kind = ([each for each in questions if each.answerable is kind] for kind in (True, False))
    lines = (each.model_dump_json() for kind in of_kind for each in kind[:4])
    (folder / "golden.jsonl").write_text("\n".join(lines), "utf-8")
    scenario = {"name": "Hello", "messages": "Oi", "needs_model": False, "expect": {}}
    (folder / "scenarios.yaml").write_text(json.dumps({"scenarios": [scenario]}))
    app = typer.Typer()
    app.command()(regression.main)

    def run(*options, rag=demo_rag):
        local = LocalServices(rag_url=str(rag.base_url), admin_key=ADMIN_KEY)
        paths = ["--baseline", f"{folder}/baseline.json", "--data", f"{folder}/absent"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(regression, "demo_services", lambda settings: nullcontext(local))
            patch.setattr(gate, "DEMO_SET", folder / "golden.jsonl")
            patch.setattr(gate, "DEMO_SCENARIOS", folder / "scenarios.yaml")
            patch.setattr(gate.measuring, "measure", lambda folder: [])
            return CliRunner().invoke(app, [*paths, *options], catch_exceptions=False)

    assert run("--record").exit_code == 0
    yield run
    configure_logging()


def test_the_same_product_passes(make_eval):
    result = make_eval()
    assert result.exit_code == 0, result.stdout
    assert "No regression against the baseline." in result.stdout
    assert "Right passage shown to a model" in result.stdout
    assert "Real chat was not measured" in result.stdout


def test_a_worse_gate_fails(make_eval, monkeypatch):
    lax = search.default_gate().model_copy(update={"threshold": 0})
    monkeypatch.setattr(search, "default_gate", lambda: lax)
    result = make_eval()
    assert result.exit_code == 1
    assert "Search: False accepts went from" in result.stdout


def test_a_worse_chunker_fails(make_eval, monkeypatch, tmp_path):
    chunk = preparation.chunk_document

    def cutting_short(*arguments):
        return [replace(each, text=each.text[:80]) for each in chunk(*arguments)[:2]]

    monkeypatch.setattr(preparation, "chunk_document", cutting_short)
    with rag_api(tmp_path) as rag:
        with client(str(rag.base_url), ADMIN_KEY) as command_line:
            mirror_folder(command_line, DEMO / "knowledge")
        result = make_eval(rag=rag)
    assert result.exit_code == 1
    assert "Search: Context recall went from" in result.stdout


def test_the_committed_baseline_is_of_the_committed_questions():
    sections = {section.name: section for section in load_baseline(gate.BASELINE)}
    assert sections["Search"].fingerprint == fingerprint_of(read_golden(DEMO_SET).questions)


def test_with_a_model_its_figures_are_gated_even_with_no_baseline():
    def measured(**values):
        metrics = {key: wilson(key, value, 60) for key, value in values.items()}
        return [Section(name="Answers", subject="a model", fingerprint="", metrics=metrics)]

    good = {"faithfulness": 0.99, "relevancy": 0.9, "pass^3": 0.8}
    assert gate.failures(measured(**good), [], with_model=True) == []
    assert gate.failures(measured(faithfulness=0.8, relevancy=0.9), [], with_model=True) == [
        "faithfulness is 80.0%, under the floor of 90%.",
        "A model is set, but pass^3 could not be measured.",
    ]
    worse = measured(**good | {"faithfulness": 0.92})
    [failure] = gate.failures(worse, measured(**good), with_model=True)
    assert "faithfulness went from 99.0% to 92.0%" in failure


def test_its_demo_gets_the_model_and_nothing_else_of_the_callers(monkeypatch):
    for name in ("DATABASE_URL", "SHOP_URL", "QDRANT_URL", "MODEL"):
        monkeypatch.setenv(f"BALIE_{name}", "mine")
    environment = environment_for(CommonSettings(anthropic_api_key="from-dotenv"))
    assert [name for name in environment if name.startswith("BALIE_")] == ["BALIE_MODEL"]
    assert environment["ANTHROPIC_API_KEY"] == "from-dotenv"


def test_a_slice_keeps_only_questions_whose_documents_it_keeps():
    documents = [SetDocument(id=str(n), title="", text="x" * 25_000) for n in range(4)]
    questions = [
        SetQuestion(question="?", answerable=True, document_ids=[id], split="test") for id in "3103"
    ]
    kept, chosen = sliced(QuestionSet("own", documents, questions))
    assert [document.id for document in kept] == ["3", "1"]
    assert [question.document_ids for question in chosen] == [["3"], ["1"], ["3"]]
