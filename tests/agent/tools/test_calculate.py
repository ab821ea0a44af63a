from tests.fakes.brains import call


def test_every_agent_can_calculate_and_is_told_what_is_wrong(open_desk):
    total, bad = open_desk().use(
        call("calculate", expression="2 * 59.90"), call("calculate", expression="2 * 59,90")
    )
    assert (total.is_error, total.json["result"]) == (False, "119.80")
    assert bad.is_error
    assert "point for decimals" in bad.text
