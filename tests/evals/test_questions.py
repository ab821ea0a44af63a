import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from balie_kit.errors import BalieError
from tests.evals.models import capable, claude, marks
from tests.fakes.brains import cite_first_passage, fail, say
from tests.support.desk import FLIGHTS, RETURNS
from tests.support.rag import rag_api

HOSTILE = '<img src=x onerror="alert(1)"></summary> {{ 7 * 7 }}'
WARRANTY = "Qual a garantia da frigideira de ferro fundido?"
GOLDEN = f"""question;answerable;documents;answers
{RETURNS};yes;pt/trocas-e-devolucoes.md;30 dias corridos
{WARRANTY};yes;pt/garantia.md;
{FLIGHTS};no;;
"""


@pytest.fixture
def golden(balie_eval):
    Path("golden.csv").write_text(GOLDEN)
    return Path("golden.csv")


def values(section):
    return {key: metric["value"] for key, metric in section["metrics"].items()}


def test_with_no_arguments_it_measures_the_golden_set_in_this_folder(balie_eval, golden):
    result = balie_eval()
    assert result.exit_code == 0
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "hit@4 100.0% 34.2% to 100.0% 2" in lines
    assert "False accepts 0.0% 0.0% to 79.3% 1" in lines
    assert "Answered, citing a labelled document 100.0% 34.2% to 100.0% 2" in lines
    assert "Faithfulness and answer relevancy were not measured" in result.stdout
    assert Path(".balie/evals/questions.html").exists()


def test_the_report_is_one_file_in_which_text_stays_text(balie_eval, golden):
    golden.write_text(f"{GOLDEN}{HOSTILE};yes;<b>typo.md;\n")
    result = balie_eval(golden, "--no-answers", "--report", "out/page.html")
    assert "not in the collection, and so are never found: 1, such as <b>typo.md" in result.stdout
    page = BeautifulSoup(Path("out/page.html").read_text(), "lxml")
    assert not page.select("img, script, link, [src], [href]")
    assert HOSTILE in page.select_one("details summary").text
    assert len(page.select_one("#curve polyline")["points"].split()) == 4


def test_a_baseline_holds_no_text_and_fails_a_worse_run(balie_eval, golden):
    balie_eval("--no-answers", "--save-baseline", "baseline.json")
    assert "prazo" not in Path("baseline.json").read_text()
    assert balie_eval("--no-answers", "--baseline", "baseline.json").exit_code == 0
    worse = balie_eval("--no-answers", "--baseline", "baseline.json", "-f", "category=returns")
    assert worse.exit_code == 1
    assert "hit@4 went from 100.0% to 50.0%" in worse.stdout
    with pytest.raises(BalieError, match=r"golden\.csv is not a baseline"):
        balie_eval("--baseline", golden)


def test_a_stand_in_is_no_judge(balie_eval, golden, monkeypatch):
    with claude(monkeypatch, lambda request: marks()):
        answers = balie_eval("--json", "-").report["sections"][1]
    assert set(answers["metrics"]) == {"right_document", "answered_unanswerable"}
    assert "stand-in or too weak a judge" in answers["notes"][0]


def test_a_judge_that_is_down_fails_the_run_but_keeps_the_rest(balie_eval, golden, monkeypatch):
    with claude(monkeypatch, lambda request: fail(401)):
        result = balie_eval("--json", "-")
    assert result.exit_code == 1
    assert values(result.report["sections"][0])["hit_at_4"] == 1
    assert "did not answer" in result.report["sections"][1]["faults"][0]


def test_a_sound_judge_marks_what_a_model_wrote(balie_eval, golden, monkeypatch, tmp_path):
    unreadable = [say("Looks fine to me.")]

    def marking(answer):
        if unreadable:
            return unreadable.pop()
        return marks([True, False], "partial") if "anos" in answer else marks()

    def writing(request):
        return say("Não sei.") if FLIGHTS in "".join(request.texts) else cite_first_passage(request)

    pages = {
        "pt/trocas-e-devolucoes.md": (
            "Prazo",
            "Você pode devolver um produto em 30 dias corridos.",
        ),
        "pt/garantia.md": ("Garantia", "A frigideira de ferro fundido tem garantia de 5 anos."),
    }
    with claude(monkeypatch, capable(writing, marking)), rag_api(tmp_path) as rag:
        for id, (title, text) in pages.items():
            rag.shelf("default").put(id, text, title=title)
        rag.shelf("default").request("PATCH", "/settings", json={"cache_augmented": False})
        monkeypatch.setenv("BALIE_RAG_URL", str(rag.base_url))
        result = balie_eval("--json", "all.json")
    answers = json.loads(Path("all.json").read_text())["sections"][1]
    assert answers["subject"] == "written by a model, judged by claude-haiku-5-5"
    assert (values(answers)["faithfulness"], values(answers)["relevancy"]) == (0.75, 0.75)
    assert f"Says what the passages do not: {WARRANTY}" in result.stdout
