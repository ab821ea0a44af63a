import pytest

from balie_contracts.rag import Passage
from balie_kit.checking.citations import passage_block, read_draft

RETURNS = Passage(document_id="returns", title="Trocas", section="Prazo", text="7 dias.", score=2)
SHIPPING = Passage(document_id="ship", title="", url="https://s.example", text="Grátis.", score=1)


def cited(text, passage, index, **changes):
    citation = {
        "type": "search_result_location",
        "source": passage_block(passage)["source"],
        "cited_text": passage.text,
        "search_result_index": index,
    }
    return {"type": "text", "text": text, "citations": [citation | changes]}


def test_a_passage_always_has_a_title_and_a_source():
    blocks = [passage_block(passage) for passage in (RETURNS, SHIPPING)]
    assert [(block["title"], block["source"]) for block in blocks] == [
        ("Trocas › Prazo", "returns"),
        ("ship", "https://s.example"),
    ]


def test_a_draft_joins_the_text_and_lists_each_cited_passage_once():
    found_again = RETURNS.model_copy(update={"score": 9})
    content = [
        {"type": "thinking", "thinking": "private", "signature": "s"},
        {"type": "text", "text": "São ", "citations": None},
        cited("7 dias", RETURNS, 1),
        cited(" corridos.", found_again, 2),
    ]
    draft = read_draft(content, [SHIPPING, RETURNS, found_again])
    assert (draft.text, draft.cited, draft.problems) == ("São 7 dias corridos.", [RETURNS], [])


@pytest.mark.parametrize(
    "changes",
    [
        {"search_result_index": 1},
        {"search_result_index": -1},
        {"search_result_index": None},
        {"source": "another"},
        {"cited_text": "30 dias."},
    ],
)
def test_a_citation_of_what_was_not_supplied_is_a_problem(changes):
    draft = read_draft([cited("Sim.", RETURNS, 0, **changes)], [RETURNS])
    assert draft.cited == []
    assert len(draft.problems) == 1


def test_citing_the_customers_file_gives_no_source():
    draft = read_draft([cited("Sim.", RETURNS, 0, type="page_location")], [RETURNS])
    assert (draft.cited, draft.problems) == ([], [])
