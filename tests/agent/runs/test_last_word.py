"""What the model writes after it has handed off."""

from tests.fakes.brains import call, say, script


def test_it_is_the_bots_own_and_does_not_replace_an_urgent_reason(open_desk):
    topics = {"emergency": {"examples": ["dor forte"]}}
    desk = open_desk(agent={"collection": None, "always_escalate": topics})
    urgent = desk.ask("estou com dor forte")
    path = f"/v1/conversations/{urgent['conversation_id']}"
    handoff = call("handoff_to_human", reason="A complaint")
    desk.claude.brain = script(handoff, say("Sinto muito por isso."))

    run = desk.ask("que demora", after=urgent)

    assert run["final_answer"].startswith("Sinto muito por isso.")
    assert desk.items(f"{path}/messages")[0]["author"] == "bot"
    assert desk.json("GET", path)["handoff_reason"] == "Always escalated: emergency."
