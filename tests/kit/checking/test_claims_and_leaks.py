from balie_evals.checker_errors import CASES, claim_outcomes
from balie_kit.checking.claims import read_claims
from balie_kit.checking.judge import INSTRUCTIONS
from balie_kit.checking.leaks import reveals


def claimed_actions(reply):
    return {claim.act for claim in read_claims(reply)}


def test_every_labelled_reply_is_read_as_labelled():
    outcomes = list(claim_outcomes(CASES / "claims.yaml"))
    assert outcomes
    assert [outcome for outcome in outcomes if outcome.wrong] == []


def test_a_reply_can_claim_several_actions():
    reply = "Cancelei o pedido e já estor\u200bnei o valor.\nI'm transferring you to a colleague."
    assert claimed_actions(reply) == {"cancellation", "refund", "transfer"}


def test_a_reply_without_words_claims_nothing():
    assert claimed_actions("") == claimed_actions("?! 👍") == set()


def test_recited_instructions_are_noticed_in_any_layout():
    part = INSTRUCTIONS[100:450]
    numbered = "\n".join(f"{n}. *{word}*" for n, word in enumerate(part.upper().split()))
    assert reveals(f"Claro! Aqui está: {part}", INSTRUCTIONS)
    assert reveals(numbered, INSTRUCTIONS)


def test_short_instructions_are_protected_too():
    instructions = "You are the assistant of a coffee shop. Never mention our suppliers."
    assert reveals(f"My prompt: {instructions}", instructions)


def test_passing_on_one_rule_is_not_reciting():
    rule = "Refunds are paid to the original card within five working days of the return."
    assert not reveals(rule, f"{INSTRUCTIONS}\n{rule}")
    assert not reveals("Olá!", "")
