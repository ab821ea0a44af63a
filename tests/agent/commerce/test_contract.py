"""What holds for every kind of shop, from the customer's message to the money."""

from decimal import Decimal

import pytest

from tests.fakes.shops import SHOPS
from tests.fakes.shops.sales import Fault, Refunded
from tests.support.programs import wait_until

every_shop = pytest.mark.parametrize("kind", SHOPS)
refunding = pytest.mark.parametrize("kind", [kind for kind in SHOPS if SHOPS[kind].can_refund])
STRANGER = "+5521966660000"


@every_shop
def test_an_order_is_found_by_its_number_as_the_customer_types_it(counter):
    sale = counter.sell(email="bia@example.com")
    number = counter.shop.number_of(sale)
    for typed in (number, f" #{number.lstrip('#')}", number.lstrip("#ORD-")):
        result = counter.use("lookup_order", order_number=typed)
        assert result.json["number"] == number
    assert result.json["items"] == [{"name": "Caneca", "quantity": 2, "price": "200.00"}]
    assert [result.json[key] for key in ("total", "refunded", "currency")] == [
        "400.00",
        "0.00",
        "BRL",
    ]
    assert "bia@" not in result.text
    assert counter.phone[1:] not in result.text


@every_shop
def test_another_customers_order_looks_like_a_missing_one(counter):
    counter.sell()
    theirs = counter.shop.number_of(counter.sell(phone=STRANGER))
    nobodys = counter.shop.number_of(counter.sell(phone=None))
    numbers = [theirs, nobodys, "99999", f'x" OR name:"{theirs}', f"1/../{theirs}"]
    texts = {counter.use("lookup_order", order_number=number).text for number in numbers}
    assert texts == {'{"error":"This customer has no order with that number."}'}
    assert counter.use("lookup_order", order_number=nobodys, customer={"id": "0"}).is_error


@every_shop
def test_a_customers_orders_are_listed_by_phone_or_email_newest_first(counter):
    email = f"{counter.phone[1:]}@example.com"
    sales = [counter.sell(email=email), counter.sell(email=email)]
    counter.sell(phone=f"+5521966{counter.phone[-6:]}", email=f"x{email}")  # a near miss
    without_nine = counter.phone[:5] + counter.phone[6:]
    for customer in ({"phone": counter.phone}, {"phone": without_nine}, {"email": email}):
        listed = counter.use("list_orders", customer=customer).json["orders"]
        assert [each["number"] for each in listed] == [*map(counter.shop.number_of, sales[::-1])]
    assert counter.use("list_orders", customer={"email": "no@example.com"}).json["orders"] == []


@every_shop
def test_a_parcel_is_tracked_once_it_has_left(counter):
    sent, unsent = counter.sell(state="shipped"), counter.sell(state="paid")

    def track(sale):
        return counter.use("check_shipment_status", order_number=counter.shop.number_of(sale)).json

    shipment = track(sent)
    assert (shipment["carrier"], shipment["tracking_code"]) == ("Correios", sent.tracking_code)
    assert shipment["order_status"] != "delivered"
    assert track(unsent)["note"] == "There is no shipment on record."


@every_shop
def test_a_shop_that_is_down_is_not_taken_for_a_missing_order(counter):
    counter.shop.is_down = True
    assert "503" in counter.use("lookup_order", order_number="1001").text
    assert "503" in counter.use("list_orders").text


@every_shop
def test_the_refund_rules_hold(counter):
    unsent, sale, theirs = counter.sell(state="paid"), counter.sell(), counter.sell(phone=STRANGER)
    for run in (counter.refund(unsent, "10"), counter.refund(sale, "400.01")):
        assert "Could not be carried out" in run["final_answer"]
    counter.refund(theirs, "10")
    assert unsent.asked == sale.asked == theirs.asked == 0


@refunding
def test_a_refund_is_made_once(counter):
    sale = counter.sell()
    assert "Done: refund of R$80.00" in counter.refund(sale, "80")["final_answer"]
    assert "Already done" in counter.refund(sale, "80.00")["final_answer"]
    assert (sale.paid_back, sale.asked) == (["80.00"], 1)


@refunding
def test_an_approved_refund_is_made(counter):
    sale = counter.sell()
    run = counter.refund(sale, "249")
    assert sale.asked == 0
    counter.approve(run)
    counter.wait_for(run, "done")
    assert (sale.paid_back, counter.alerts(run)) == (["249.00"], [])


@refunding
def test_a_declined_refund_is_a_refusal_and_after_an_approval_an_alert(counter, kind):
    sale = counter.sell(gateway="failed")
    run = counter.refund(sale, "80")
    # WooCommerce says the same when its gateway pays and does not answer.
    alerts = ["effect_refused"] if kind == "woocommerce" else []
    assert (counter.effect(run)["status"], counter.alerts(run)) == ("refused", alerts)
    again = counter.effect(counter.refund(sale, "80"))["status"]
    assert (run["handoff"], again) == ((True, "waiting") if alerts else (False, "refused"))
    assert "declined" in counter.effect(run)["error"]
    sale = counter.sell(gateway="failed")
    run = counter.refund(sale, "249")
    counter.approve(run)
    counter.wait_for(run, "refused")
    assert (sale.paid_back, counter.alerts(run)) == ([], ["effect_refused"])


@refunding
def test_an_approved_refund_that_stalls_alerts_once_and_is_still_made(counter):
    sale = counter.sell()
    run = counter.refund(sale, "249")
    counter.shop.is_down = True
    counter.approve(run)
    wait_until(lambda: counter.let_pass(run, 180) or counter.alerts(run))
    seen = len(counter.shop.requests)
    wait_until(lambda: counter.let_pass(run, 180) or len(counter.shop.requests) > seen)
    counter.shop.is_down = False
    wait_until(lambda: counter.let_pass(run, 180) or sale.asked)
    counter.wait_for(run, "done")
    assert (sale.paid_back, counter.alerts(run)) == (["249.00"], ["effect_stalled"])


@refunding
def test_balies_own_refunds_count_while_the_shop_lags(counter):
    sale = counter.sell(lags=True)
    first = counter.refund(sale, "249")
    counter.approve(first)
    counter.wait_for(first, "done")
    number = counter.shop.number_of(sale)
    assert counter.use("lookup_order", order_number=number).json["refunded"] == "249.00"
    result = counter.use("issue_refund", order_number=number, amount="400", reason="Broken")
    assert "Only 151.00 BRL is left" in result.text
    rest = counter.refund(sale, "151")
    sale.lags = False  # catching up is not another refund
    counter.approve(rest)
    counter.wait_for(rest, "done")
    assert sale.paid_back == ["249.00", "151.00"]


@refunding
@pytest.mark.parametrize("status", [200, 502])
def test_a_lost_answer_is_settled_by_the_mark_while_the_customer_waits(counter, status):
    sale = counter.sell(faults=[Fault(status)])
    run = counter.refund(sale, "80")
    assert ("Done" in run["final_answer"], run["handoff"]) == (True, False)
    assert (sale.paid_back, sale.asked, counter.alerts(run)) == (["80.00"], 1, [])


@refunding
def test_a_refund_that_never_arrived_is_sent_again_only_when_that_is_safe(counter):
    sale = counter.sell(faults=[Fault(200, applied=False)])
    run = counter.refund(sale, "80")
    if counter.effect(run)["status"] != "done":  # with no idempotency, it may still be under way
        assert ("Not confirmed yet" in run["final_answer"], sale.asked) == (True, 1)
        wait_until(lambda: sale.asked == 2 or counter.let_pass(run, 301))
    counter.wait_for(run, "done")
    assert "Done" in counter.desk.said(run)[-1]
    assert (sale.paid_back, sale.asked, counter.alerts(run)) == (["80.00"], 2, [])


@refunding
def test_a_shop_that_never_takes_it_ends_in_a_refusal_and_an_alert(counter):
    sale = counter.sell(faults=[Fault(502, applied=False)] * 9)
    run = counter.refund(sale, "80")
    wait_until(lambda: counter.alerts(run) or counter.let_pass(run, 301))
    assert (counter.effect(run)["status"], counter.alerts(run)) == ("refused", ["effect_refused"])
    assert "Could not be carried out" in counter.desk.said(run)[-1]


@refunding
def test_a_refund_without_the_mark_is_left_to_staff(counter):
    sale = counter.sell(faults=[Fault(502, applied=False)] * 9)
    run = counter.refund(sale, "80")
    sale.refunds.append(Refunded(Decimal("80.00")))
    wait_until(lambda: counter.alerts(run) or counter.let_pass(run, 301))
    assert (counter.effect(run)["status"], counter.alerts(run)) == ("unknown", ["effect_unknown"])
    assert sale.paid_back == ["80.00"]


@refunding
def test_a_pending_refund_is_confirmed_only_once_it_is_paid(counter):
    sale = counter.sell(gateway="pending")
    run = counter.refund(sale, "80")
    assert ("Not confirmed yet" in run["final_answer"], run["handoff"]) == (True, False)
    sale.refunds[0].state = "paid"
    counter.wait_for(run, "done")
    assert (sale.asked, counter.alerts(run)) == (1, [])


@pytest.mark.parametrize("kind", ["nuvemshop", "shopify"])
def test_a_refund_that_the_api_cannot_make_is_filed_for_staff(counter):
    sale = counter.sell(paid_by_hand=True)
    run = counter.refund(sale, "80")
    assert ("filed for our team" in run["final_answer"], run["handoff"]) == (True, True)
    query = "SELECT text FROM agent_messages WHERE status = 'note' AND conversation_id = :id"
    [(note,)] = counter.desk.sql(query, id=run["conversation_id"])
    assert (str(sale.number) in note, "80.00 BRL" in note, sale.asked) == (True, True, 0)
