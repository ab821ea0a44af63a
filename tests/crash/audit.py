"""Compares Balie's records with what the business did and what customers read."""

from collections import Counter

from tests.crash.business import confirmations

_RECEIVED = "agent_messages m WHERE author = 'customer'"
_ITS_RUN_ENDED = "SELECT 1 FROM agent_runs r WHERE r.id = m.run_id AND r.ended_at IS NOT NULL"


def audit(balie):
    """Figures that describe what happened, and faults, which must all be 0."""
    business, channel = balie.business, balie.channel

    def count(rows):
        return balie.desk.sql(f"SELECT count(*) FROM {rows}")[0][0]

    ledger = dict(balie.desk.sql("SELECT id, status FROM agent_effects"))
    done = {id for id, status in ledger.items() if status == "done"}
    unknown = {id for id, status in ledger.items() if status == "unknown"}
    false, untold = _compare_confirmations(balie, unknown)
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
    }
    faults = {
        "actions done twice": business.doubles(),
        "ledger differs from the business": len(done ^ (business.keys - unknown)),
        "false confirmations": false,
        "actions never confirmed": untold,
        "messages lost": abs(balie.sent.total() - count(_RECEIVED)),
        "messages with no ended run": count(f"{_RECEIVED} AND NOT EXISTS ({_ITS_RUN_ENDED})"),
        "customers with no reply": sum(not balie.replies(customer) for customer in balie.sent),
        "handoffs that staff cannot see": channel.unseen_handoffs(),
        "replies that never left": count("agent_outbox WHERE status != 'sent'"),
    }
    return figures, faults


def _compare_confirmations(balie, unknown):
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
        false, untold = false + (told - did).total(), untold + (did - told).total()
    return false, untold
