from balie_kit.checking import Draft, Evidence, check_reply
from tests.kit.checking.verdicts import page

RETURNS = page("A devolução é grátis.", "devolucao")
EXCHANGE = page("A troca vale por 30 dias. Veja loja.example/trocas.", "troca")
WARRANTY = page("O conserto leva 30 dias e custa R$ 50.", "conserto")
PAGES = [RETURNS, WARRANTY, EXCHANGE]


def checked(*parts, **evidence):
    cited = [passage for _, passages in parts for passage in passages]
    draft = Draft("".join(text for text, _ in parts).strip(), cited, [], list(parts))
    return check_reply(draft, "pt", Evidence(**evidence))


def test_a_figure_cited_to_a_passage_that_lacks_it_gets_the_one_that_has_it():
    found = checked(("A troca vale por 30 dias.", [RETURNS]), passages=PAGES)
    assert (found.sources, found.problems) == ([EXCHANGE], [])
    assert '"30 dias" lacks it, and "troca" has it' in found.doubts[0].question


def test_a_passage_is_no_source_for_a_figure_from_the_policy_or_from_nowhere():
    part = ("São 30 dias.", [RETURNS])
    from_policy = checked(part, policy="Trocas em 30 dias.")
    assert (from_policy.sources, from_policy.doubts) == ([], [])
    invented = checked(part)
    assert (invented.sources, len(invented.doubts)) == ([], 1)


def test_each_part_keeps_its_source_and_an_uncited_figure_gains_one():
    parts = (" A *devolução* é grátis.", [RETURNS]), (" A troca vale por 30 dias.", [])
    found = checked(*parts, passages=PAGES)
    assert (found.sources, found.doubts) == ([RETURNS, EXCHANGE], [])


def test_a_rule_applied_to_the_customer_s_order_keeps_its_source():
    order = {"number": "ORD-1042", "total": "80.00"}
    found = checked(
        ("A devolução do ORD-1042, de R$ 80, é grátis.", [RETURNS]), tool_results=[order]
    )
    assert (found.sources, found.problems, found.doubts) == ([RETURNS], [], [])


def test_a_whole_collection_vouches_for_no_amount_by_chance():
    def with_collection(text, cited):
        return checked((text, [cited]), collection=PAGES)

    assert not with_collection("O conserto custa R$ 50.", WARRANTY).doubts
    assert with_collection("Te dou um vale de R$ 50.", RETURNS).problems
    miscited = with_collection("O conserto custa R$ 50.", RETURNS)
    assert (miscited.problems, miscited.sources) == ([], [WARRANTY])
    assert miscited.doubts
    link = with_collection("Veja loja.example/trocas.", RETURNS)
    assert (link.problems, link.sources) == ([], [EXCHANGE])
