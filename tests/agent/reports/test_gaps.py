import json
import uuid
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml

from balie_agent.reports.gaps.grouping import group, joined, plain_form
from balie_evals.datasets import SetQuestion
from tests.support.desk import FLIGHTS, JOAO, RETURNS

BITCOIN = "Posso pagar com bitcoin?"


@pytest.mark.parametrize(("split", "recall"), [("tuning", 0.4), ("held_out", 0.3)])
def test_questions_in_one_group_nearly_always_ask_the_same(demo_rag, split, recall):
    """With `-s`, prints the figures in docs/gaps.md."""
    sets = yaml.safe_load(Path(__file__).with_name("same_questions.yaml").read_bytes())[split]
    labels, texts = zip(
        *((i, plain_form(q)) for i, same in enumerate(sets) for q in same), strict=True
    )
    vectors = demo_rag.post("/v1/embeddings", json={"texts": texts}).json()["vectors"]
    groups = group(np.array(vectors, np.float32))
    assert sorted(row for rows in groups for row in rows) == list(range(len(texts)))
    joined = {pair for rows in groups for pair in combinations(sorted(rows), 2)}
    same = {(a, b) for a, b in combinations(range(len(texts)), 2) if labels[a] == labels[b]}
    right = len(joined & same)
    print(f"\n{split}: precision {right}/{len(joined)}, recall {right}/{len(same)}")
    assert right / len(joined) >= 0.8
    assert right / len(same) >= recall


def test_groups_that_share_a_label_are_joined_also_through_a_third():
    labels = ["a", None, "b", "a", "b", None]
    assert joined([[0], [2], [5], [1, 3, 4]], labels) == [[5], [1, 3, 4, 0, 2]]


def test_an_answered_gap_becomes_a_document_that_the_agent_finds(open_desk, database_url):
    agent = {"collection": f"gaps-{uuid.uuid4().hex}", "filter": {"brand": ["aurora", "lua"]}}
    desk = open_desk(
        {"accounts": {"other": {}}}, agent=agent, model=False, database_url=database_url
    )
    asked = [
        desk.ask(BITCOIN),
        desk.ask("posso pagar com Bitcoin"),
        desk.ask("aceitam bitcoin?", JOAO),
    ]
    desk.ask(FLIGHTS)
    desk.ask("Quero falar com um atendente")
    bitcoin, flights = desk.items("/v1/gaps")
    assert (bitcoin["count"], bitcoin["customers"], flights["question"]) == (3, 2, FLIGHTS)
    run_ids = [question["run_id"] for question in bitcoin["questions"]]
    assert run_ids == [run["id"] for run in reversed(asked)]

    other = desk.key_for("admin", "other")
    assert desk.json("GET", "/v1/gaps", headers=other)["items"] == []
    assert (
        desk.post("/v1/gaps/dismiss", json={"run_ids": run_ids}, headers=other).status_code == 404
    )

    text = "Não é possível pagar com bitcoin. Aceitamos Pix e cartão de crédito."
    answer = {"agent": "support", "run_ids": run_ids, "title": BITCOIN, "text": text}
    made = desk.json("POST", "/v1/gaps/answer", json=answer)
    assert desk.json("POST", "/v1/gaps/answer", json=answer) == made
    assert [source["document_id"] for source in desk.ask(BITCOIN)["sources"]] == [
        made["document_id"]
    ]
    assert desk.items("/v1/gaps") == [flights]
    desk.post("/v1/gaps/dismiss", json={"run_ids": [flights["questions"][0]["run_id"]]})
    assert desk.items("/v1/gaps") == []


def test_marked_questions_export_as_a_golden_set(open_desk, database_url):
    desk = open_desk({"accounts": {"other": {}}}, model=False, database_url=database_url)
    runs = [desk.ask(RETURNS), desk.ask(FLIGHTS)]
    (reply, returns), (_, flights) = (
        [
            f"/v1/golden/{m['id']}"
            for m in desk.items(f"/v1/conversations/{run['conversation_id']}/messages")
        ]
        for run in runs
    )
    found = {"answerable": True, "document_ids": ["pt/trocas-e-devolucoes.md"]}
    desk.json("PUT", returns, json={"answerable": False})
    desk.json("PUT", returns, json=found)
    desk.json("PUT", flights, json={"answerable": False, "question": "Do you sell\u2028flights?"})
    assert desk.put(reply, json=found).status_code == 404
    assert desk.put(returns, json=found | {"answerable": False}).status_code == 422
    other = desk.key_for("admin", "other")
    assert desk.put(returns, json=found, headers=other).status_code == 404
    assert desk.delete(returns, headers=other).status_code == 404
    assert desk.get("/v1/golden/export", headers=other).text == ""

    lines = desk.get("/v1/golden/export?collection=default").text.splitlines()
    fields = ["id", "question", "lang", "answerable", "document_ids", "answers", "split"]
    assert list(json.loads(lines[0])) == fields
    first, second = map(SetQuestion.model_validate_json, lines)
    assert (first.question, first.lang, first.document_ids) == (
        RETURNS,
        "pt",
        found["document_ids"],
    )
    assert (second.answerable, second.lang) == (False, "en")

    assert desk.delete(flights).status_code == 204
    desk.sql("DELETE FROM agent_conversations WHERE id = :id", id=runs[0]["conversation_id"])
    assert desk.sql("SELECT * FROM agent_golden_marks") == []
