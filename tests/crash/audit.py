"""Compares Balie's records with what the business did and what customers read."""

from collections import Counter, defaultdict

from tests.crash.business import confirmations
from tests.fakes.webhooks import stranger

_RECEIVED = "agent_messages m WHERE author = 'customer'"
_ITS_RUN_ENDED = "SELECT 1 FROM agent_runs r WHERE r.id = m.run_id AND r.ended_at IS NOT NULL"
# Killed or cut off in both of its two tries. A third could be the third copy, so staff take over.
_LEFT_TO_STAFF = """agent_messages m JOIN agent_outbox o ON o.message_id = m.id
    JOIN agent_conversations c ON c.id = m.conversation_id
    JOIN agent_customers p ON p.id = c.customer_id
    WHERE o.status = 'failed' AND o.error LIKE 'Sent twice%' AND c.state = 'waiting'"""


def audit(balie):
    """Figures that describe what happened, and faults, which must all be 0."""
    business, channel = balie.business, balie.channel

    def count(rows):
        return balie.desk.sql(f"SELECT count(*) FROM {rows}")[0][0]

    ledger = dict(balie.desk.sql("SELECT id, status FROM agent_effects"))
    done = {id for id, status in ledger.items() if status == "done"}
    unknown = {id for id, status in ledger.items() if status == "unknown"}
    left = defaultdict(list)
    for phone, text in balie.desk.sql(f"SELECT p.phone, m.text FROM {_LEFT_TO_STAFF}"):
        left[phone].append(text)
    with_staff = {customer: left[stranger(customer).phone.lstrip("+")] for customer in balie.sent}
    false, untold = _compare_confirmations(balie, unknown, with_staff)
    figures = {
        "kills": balie.deaths,
        "messages": balie.sent.total(),
        "refunds": business.count("refund"),
        "bookings and cancellations": business.count("book") + business.count("cancel"),
        "approvals decided": count("agent_effects WHERE decided_at IS NOT NULL"),
        "left for staff to settle": len(unknown)
        + count("agent_effects WHERE settled_by IS NOT NULL"),
        "runs failed": count("agent_runs WHERE status = 'failed'"),
        "replies sent twice": channel.repeats(),
        "replies unconfirmed twice, left to staff": count(_LEFT_TO_STAFF),
    }
    faults = {
        "actions done twice": business.doubles(),
        "ledger differs from the business": len(done ^ (business.keys - unknown)),
        "false confirmations": false,
        "actions never confirmed": untold,
        "messages lost": abs(balie.sent.total() - count(_RECEIVED)),
        "messages with no ended run": count(f"{_RECEIVED} AND NOT EXISTS ({_ITS_RUN_ENDED})"),
        "customers with no reply": sum(
            not (balie.replies(it) or with_staff[it]) for it in balie.sent
        ),
        "handoffs that staff cannot see": channel.unseen_handoffs(),
        "replies that never left": count("agent_outbox WHERE status != 'sent'")
        - count(_LEFT_TO_STAFF),
    }
    return figures, faults


def _compare_confirmations(balie, unknown, with_staff):
    """Each deed is confirmed once. "It was already done" needs it to stand when they ask again."""
    false, untold = 0, 0
    for customer in balie.sent:
        deeds = balie.business.deeds[customer]
        did = Counter(deed.action for deed in deeds if deed.key not in unknown)
        told = Counter()
        for position, text in enumerate(balie.replies(customer)):
            for (news, action), times in confirmations(text).items():
                if news == "done":
                    told[action] += times
                elif not balie.stood_for(customer, action, position):
                    false += 1
        unsent = confirmations("\n".join(with_staff[customer]))
        owed = did - Counter({action: unsent["done", action] for action in did})
        false, untold = false + (told - did).total(), untold + (owed - told).total()
    return false, untold
