import csv
import io
import re
from pathlib import Path

import openpyxl
import pytest

from balie_evals.questions.reading import read_golden
from balie_evals.sampling.writing import write_sample
from balie_kit.errors import BalieError
from tests.support.desk import CONCEICAO, FLIGHTS, RETURNS

FORMULAS = ['=HYPERLINK("http://shop.example")', "+1 item", "oi;=2+2\n@SUM(A1)", "- e o frete?"]


def test_failures_come_first_masked_and_are_read_back_once_labelled(
    balie_eval, open_desk, monkeypatch
):
    desk = open_desk(model=False)
    monkeypatch.setenv("BALIE_AGENT_URL", desk.url)
    customer = CONCEICAO | {"name": "Conceição Araújo"}
    first = desk.ask("Bom dia!", customer)
    failed = desk.ask(f"{FLIGHTS} Conceição, CPF 123.456.789-09", customer, after=first)
    assert failed["outcome"] in ("handed_off", "asked")  # the name puts it near the gate's edge
    desk.json("POST", f"/v1/conversations/{first['conversation_id']}/notes", json={"text": "VIP"})
    for _ in range(2):
        desk.ask(RETURNS)

    assert balie_eval("sample").exit_code == 0
    path = Path("sample.csv")
    text = path.read_text("utf-8-sig")
    assert not re.search("Concei|456.789|95555|VIP", text)
    assert path.stat().st_mode & 0o077 == 0
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["question"], row["outcome"]) for row in rows] == [
        (f"{FLIGHTS} [name], CPF [cpf]", failed["outcome"]),
        (RETURNS, "quoted"),
    ]
    assert rows[0]["earlier"].startswith("customer: Bom dia!")
    with pytest.raises(BalieError, match="may hold labels"):
        balie_eval("sample")

    rows[0]["answerable"], rows[1]["document_ids"] = "não", rows[1]["cited"]
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    report = balie_eval(path, "--split", "all", "--no-answers", "--json", "-").report
    metrics = report["sections"][0]["metrics"]
    assert (metrics["hit_at_1"]["value"], metrics["false_accepts"]["value"]) == (1, 0)

    [message, *_] = desk.sql("SELECT id FROM agent_messages WHERE text = :text", text=RETURNS)
    desk.json("PUT", f"/v1/golden/{message.id}", json={"answerable": True})
    assert "from the console's" in balie_eval("--split", "all", "--no-answers").stdout


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_no_cell_is_a_formula_and_the_text_survives(tmp_path, suffix):
    path = tmp_path / f"sample{suffix}"
    write_sample(path, [{"question": text, "answerable": "no"} for text in FORMULAS])
    assert [each.question for each in read_golden(path).questions] == FORMULAS
    if suffix == ".csv":
        assert not re.search(r'(?m)(^|[;,\t])[ "]*[=+@-]', path.read_text("utf-8-sig"))
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
