"""A person gets all that is stored about them, and nothing about anyone else."""

import csv
import io
import json
from zipfile import ZipFile

from hypothesis import given
from hypothesis import strategies as st

from balie_agent import schema
from balie_kit.spreadsheets import as_text_cell
from tests.support.desk import CONCEICAO
from tests.support.people import PHOTO
from tests.support.processes import Shell
from tests.support.rag import ADMIN_KEY

IMPERSONAL = {
    *("keys", "staff", "staff_sessions", "saved_replies", "sign_in_attempts"),
    *("daily_spend", "pauses", "whatsapp_holds", "outages"),
    *("claim_count", "settings_versions", "shared_texts"),
}
FORMULA = '=HYPERLINK("x");@SUM(1)\n+1,-1'


def formulas_in(sheet):
    """Whichever separator the spreadsheet expects."""
    rows = (
        row for each in ",;\t" for row in csv.reader(io.StringIO(sheet, newline=""), delimiter=each)
    )
    return [cell for row in rows for cell in row if cell.lstrip(" ").startswith(tuple("=+-@"))]


def test_the_export_has_every_table_that_holds_customers_data(lived_in):
    desk = lived_in.desk
    desk.ask(FORMULA)

    response = desk.post("/v1/customers/export", json=CONCEICAO)

    archive = ZipFile(io.BytesIO(response.content))
    raw = archive.read("data.json").decode()
    data = json.loads(raw)
    assert {*data, *IMPERSONAL} == {name.removeprefix("agent_") for name in schema.metadata.tables}
    assert {name for name, rows in data.items() if rows} >= {
        *("customers", "contacts", "conversations", "messages", "attachments", "runs", "steps"),
        *("effects", "stored_results", "closed_gaps", "golden_marks", "inbox", "outbox"),
        "whatsapp_parts",
    }
    assert archive.read(data["attachments"][0]["file"]) == PHOTO
    assert data["attachments"][0]["file"] == f"attachments/{lived_in.photo}.png"
    assert data["inbox"][0]["body"]["item"] == lived_in.refund.body
    assert {"Mora em Moema", FORMULA} <= {message["text"] for message in data["messages"]}
    assert "Guadalajara" not in raw
    assert "Be warm and brief" not in raw  # the business's instructions
    sheet = archive.read("messages.csv").decode("utf-8-sig")
    assert len(list(csv.DictReader(io.StringIO(sheet, newline="")))) == len(data["messages"])
    assert "HYPERLINK" in sheet
    assert formulas_in(sheet) == []


@given(st.text('=+-@,;\t\r\n" a', max_size=12))
def test_no_text_becomes_a_formula(text):
    sheet = io.StringIO(newline="")
    csv.writer(sheet).writerow(["x", as_text_cell(text)])
    assert formulas_in(sheet.getvalue()) == []
    assert as_text_cell(text).replace("'", "") == text


def test_the_commands(open_obedient, tmp_path):
    desk = open_obedient()
    desk.ask("oi", CONCEICAO | {"name": "Conceição\x1b[2J"})
    shell = Shell(tmp_path, BALIE_AGENT_URL=desk.url, BALIE_API_KEY=ADMIN_KEY)
    who = ("--phone", "11 95555-0101")

    shown = shell.run("customers", "export", "her.zip", *who).stdout
    assert "Conceição[2J  +5511955550101" in shown
    assert "data.json" in ZipFile(tmp_path / "her.zip").namelist()
    assert (tmp_path / "her.zip").stat().st_mode & 0o077 == 0

    assert shell.run("customers", "erase", *who, input="n\n", check=False).returncode == 1
    assert desk.items("/v1/conversations")
    assert "Erased" in shell.run("customers", "erase", *who, input="y\n").stdout
    nothing = shell.run("customers", "export", "again.zip", *who, check=False)
    assert "Nothing is stored" in nothing.stderr
    assert not [*tmp_path.glob("again.zip"), *tmp_path.glob(".balie-*")]
