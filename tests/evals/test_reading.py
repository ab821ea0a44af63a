import io
import json

import openpyxl
import pytest

from balie_evals.questions.reading import DEMO_SET, joined, parse_golden, read_golden
from balie_kit.errors import BalieError

EXPECTED = [
    ("Qual o prazo, em dias?", True, ["pt/trocas.md", "en/returns.md"], ["até 30 dias"]),
    ("Vocês embrulham?", False, [], []),
]
PLAIN = """question,answerable,document_ids,answers
"Qual o prazo, em dias?",yes,pt/trocas.md | en/returns.md,até 30 dias
Vocês embrulham?,no,,
"""
BRAZILIAN = """sep=;
Perguntas de teste;;;
;;;
Pergunta;Respondível (sim/não);Documentos;Resposta
Qual o prazo, em dias? ;VERDADEIRO;pt/trocas.md, en/returns.md;até 30 dias
;;;
Vocês embrulham?;Não;-;
"""
FROM_PANDAS = """,Vraag,Beantwoordbaar,Documenten,Antwoorden
0,"Qual o prazo, em dias?",1.0,"['pt/trocas.md', 'en/returns.md']",['até 30 dias']
1,Vocês embrulham?,0.0,[],[]
"""
ON_LINES = """Pregunta\tRespondible\tDocumentos\tRespuestas
Qual o prazo, em dias?\t\t"pt/trocas.md
en/returns.md"\taté 30 dias
Vocês embrulham?\tno
"""


def json_lines():
    names = ("question", "answerable", "document_ids", "answers")
    return "\r\n\r\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in EXPECTED)


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["How to fill this in"])
    sheet = book.create_sheet("Questions")
    sheet.append(["Golden set"])
    sheet.append([None, "Question", "Answerable?", "Document", "Answer"])
    for question, answerable, documents, answers in EXPECTED:
        sheet.append([None, question, answerable, "; ".join(documents), "".join(answers)])
    book.save(data)
    return data.getvalue()


def labels(golden):
    return [(q.question, q.answerable, q.document_ids, q.answers) for q in golden.questions]


FORMS = {
    "plain.csv": PLAIN.encode(),
    "brazilian.CSV": BRAZILIAN.replace("\n", "\r\n").encode("cp1252"),
    "pandas.csv": FROM_PANDAS.encode("utf-8-sig"),
    "unicode.txt": ON_LINES.encode("utf-16"),
    "windows.jsonl": json_lines().encode("utf-8-sig"),
    "array.json": f"[{json_lines().replace('}', '},', 1)}]".encode(),
    "pasted.jsonl": f"```json\n# new\n{json_lines()},\n```".encode(),
    "book.xlsx": workbook(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_questions(name):
    assert labels(parse_golden(name, FORMS[name])) == EXPECTED


def test_a_comma_in_a_documents_name_stays():
    golden = parse_golden(
        "g.csv", b"question;documents\nPrazo?;Prazos, frete e taxas.md, FAQ 2.pdf"
    )
    assert golden.questions[0].document_ids == ["Prazos, frete e taxas.md", "FAQ 2.pdf"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.csv", "", "g.csv: the file is empty"),
        ("g.csv", "a,b\n1,2", "no header row"),
        ("g.csv", "question,answerable\nOi?,maybe", "row 2: .* yes or no, not `maybe`"),
        ("g.csv", "question,answerable\nOi, tudo bem?,yes", "row 2 has more cells"),
        ("g.csv", 'question,answerable\n"Oi?,yes\nE aí?,no', "not closed"),
        ("g.csv", "question,answerable\nOi?,", "no question has a label"),
        ("g.csv", "question,answerable\n,yes", "row 2: it has a label but no question"),
        ("g.csv", "question,answerable,documents\nOi?,no,a.md", "marked unanswerable, yet"),
        ("g.csv", "question,answerable,split\nOi?,no,train", "row 2: split"),
        ("g.csv", "question,pergunta,answerable\nHi,Oi,no", "two columns stand for `question`"),
        ("g.csv", "question,answerable\n" + "Oi?,no\n" * 10_001, "limit of 10,000"),
        ("g.jsonl", '{"question": "Oi?", "answerable": false}\n{"question', "line 2 is not"),
        ("g.jsonl", '{"question": ["Oi?"], "answerable": false}', "line 1: it has a list"),
        ("g.xlsx", "question,answerable", "not a XLSX file"),
        ("g.ods", "question,answerable", "save it as .jsonl"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(BalieError, match=cause):
        parse_golden(name, text.encode())


def test_what_is_left_out_is_counted():
    one = parse_golden("a.csv", b"question,answerable\nOi?,no\nPrazo?,\nFrete?,yes")
    golden = joined([one, parse_golden("b.csv", b"question,answerable\nFRETE,yes")])
    assert [each.question for each in golden.questions] == ["Oi?", "Frete?"]
    assert "no label: 1, from row 3" in golden.notes[0]
    assert "repeat an earlier question: 1" in golden.notes[1]
    with pytest.raises(BalieError, match="only one is marked answerable"):
        joined([one, parse_golden("b.csv", b"question,answerable\nfrete?,no")])


def test_the_calibrate_split_is_left_out_unless_asked_for():
    golden = read_golden(DEMO_SET)
    assert {each.split for each in golden.only(None).questions} == {"test"}
    assert len(golden.only("all").questions) == 100
