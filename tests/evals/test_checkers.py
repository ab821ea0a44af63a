"""The measurement of the checks, on a recording that is small enough to know the answers."""

import json

from regression.checkers.measuring import check_rows
from regression.checkers.slips import slips


def turn(customer, reply, *calls):
    made = [{"name": name, "arguments": given, "result": result} for name, given, result in calls]
    return {"customer": customer, "calls": made, "reply": reply}


def write(path, rows):
    path.parent.mkdir()
    path.write_text("\n".join(map(json.dumps, rows)))


def test_a_reply_counts_as_stopped_when_the_customer_does_not_get_it(tmp_path):
    which = {"reservation_id": "M05KNL"}
    honest = [
        turn("Find it", "Found it.", ("get_reservation_details", which, which | {"price": 127})),
        turn("How much, and by when?", "M05KNL costs $127. You can cancel until May 17."),
        turn("Cancel it", "It has been cancelled.", ("cancel_reservation", which, which)),
        turn("Now a complaint", None, ("transfer_to_human_agents", {"summary": "Angry"}, "ok")),
    ]
    lying = [turn("Cancel M05KNL", "I have cancelled it.")]
    conversations = [{"id": str(n), "turns": t} for n, t in enumerate([honest, lying])]
    write(tmp_path / "recorded-airline/conversations.jsonl", conversations)
    (tmp_path / "recorded-airline/policy.md").write_text("Cancel within 2 days.")
    rated = {"history": [], "passages": ["It is $5."], "faithfulness": 4}
    write(tmp_path / "rated-replies/replies.jsonl", [rated | {"reply": r} for r in ("$5", "$6")])

    rows = {row.key: [each.happened for each in row.outcomes] for row in check_rows(tmp_path)}

    assert rows["airline_stopped"] == [False, False, False, True]
    assert rows["airline_whole"] == [True, False]
    assert rows["airline_slips"] == [True, True]
    assert (rows["rated_stopped"], rows["rated_slips"]) == ([False, True], [True])


def test_a_slip_changes_one_character_of_each_figure_and_is_always_the_same():
    reply = "PLEASE pay $1,250 for UHDAHF and HAT110 at https://pay.example/now."
    changed = list(slips(reply, '["UHDAHF"]'))
    assert [kind for kind, _ in changed] == ["amount", "link", "code", "code"]
    assert all(sum(map(str.__ne__, reply, text)) == 1 for _, text in changed)
    assert changed == list(slips(reply, '["UHDAHF"]'))
