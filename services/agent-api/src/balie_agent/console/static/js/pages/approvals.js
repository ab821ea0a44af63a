// Actions that wait for a person, those of unknown outcome, and the record of all the rest.

import { actionLine, exactly, fields } from "../actions.js";
import { get, path, post } from "../api.js";
import { h } from "../dom.js";
import { customerName, dateTime, phone, relative } from "../format.js";
import { t, worded } from "../i18n.js";
import { EFFECT_STATUSES, actionName, badgeFrom, kindName } from "../labels.js";
import { pagedList, pagedTable } from "../live.js";
import { orderView } from "../orders.js";
import { ask, avatar, button, dialog, empty, facts, field, notice, pageHeader, toast } from "../ui.js";

export function approvalsPage({ signal }) {
  const customers = new Map();
  const refresh = () => Promise.all([unknown, pending, ledger].map((list) => list.refresh()));

  /** A conversation's customer never changes, so each is asked for once. */
  async function withCustomers(url, query) {
    const page = await get(url, query);
    const missing = new Set(page.items.map((item) => item.conversation_id).filter((id) => id && !customers.has(id)));
    await Promise.all([...missing].map(async (id) => customers.set(id, (await get(path`/v1/conversations/${id}`)).customer)));
    return { ...page, items: page.items.map((item) => ({ ...item, customer: customers.get(item.conversation_id) })) };
  }

  const unknown = pagedList({
    signal,
    seconds: 4,
    into: h("div.stack"),
    loadPage: (cursor) => withCustomers("/v1/effects", { status: "unknown", cursor }),
    render: (effect) => unknownCard(effect, refresh),
    whenEmpty: () => null,
  });
  const pending = pagedList({
    signal,
    seconds: 4,
    into: h("div.stack"),
    loadPage: (cursor) => withCustomers("/v1/approvals", { status: "pending", cursor }),
    render: (approval) => approvalCard(approval, refresh),
    whenEmpty: () => h("div.card", empty("approvals", t("Nothing to approve"), t("Refunds and other actions beyond the agent’s limits wait here for you."))),
  });
  const ledger = pagedTable({
    signal,
    seconds: 4,
    loadPage: (cursor) => get("/v1/effects", { cursor, limit: 20 }),
    columns: [[t("Action"), "main"], [t("Status")], [t("Decided by"), "optional"], [t("Asked"), "figure optional"]],
    cells: (effect) => [
      h("button.row-link.wrapped.sentence", { type: "button", onclick: () => showRecord(effect) }, actionName(effect)),
      badgeFrom(EFFECT_STATUSES, effect.status),
      effect.settled_by ?? effect.decided_by ?? "–",
      relative(effect.created_at),
    ],
    whenEmpty: () => h("p.muted", t("The agent has not changed anything yet.")),
  });
  return h("div.page.narrow", pageHeader(t("Approvals"), t("Nothing here happens until you say so.")), unknown, pending, h("h2", t("All actions")), ledger);
}

// A refund's `plan` holds only the shop's internal ids.
function known({ operation, arguments: given, context: { plan, ...context } }) {
  if (operation === "issue_refund" && context.order) return h("section", h("h3", t("The order when it was asked")), orderView(context.order, given.amount));
  const values = Object.values(context);
  const shown = values.length === 1 && values[0]?.constructor === Object ? values[0] : context;
  return values.length > 0 && h("section", h("h3", t("Known when it was asked")), fields(shown));
}

function earlierActions({ operation, history: earlier }) {
  const title = operation === "issue_refund" ? t("Earlier on this order") : t("Earlier on the same subject");
  return earlier.length > 0 && h("section.background", h("h3", title), earlier.map(actionLine));
}

function said({ conversation_id: conversation }, { id, kind, text, sent_at: at }) {
  const file = path`/v1/conversations/${conversation}/messages/${id}/attachment`;
  const onerror = ({ target }) => target.parentElement.remove(); // it was not kept, or is no picture
  return h("div.said",
    kind === "image" && h("a", { href: file, target: "_blank" }, h("img", { src: file, alt: t("Photo"), onerror })),
    h("p.text", { dir: "auto" }, text && `“${text}” `, h("small.muted", kindName(kind) && [kindName(kind), " · "], relative(at))),
  );
}

function ownWords(approval) {
  const messages = approval.customer_messages;
  return messages.length > 0 && h("section.background", h("h3", t("In the customer’s words")), messages.map((message) => said(approval, message)));
}

function links({ conversation_id: conversation, run_id: run }) {
  return conversation && h("div.row.links", h("a", { href: `#/inbox/${conversation}` }, t("Conversation")), run && h("a", { href: `#/runs/${run}` }, t("Run")));
}

function actionCard(action, status, explanation, buttons) {
  const name = action.customer ? customerName(action.customer) : t("Erased customer");
  const number = action.customer?.name && action.customer.phone && [phone(action.customer.phone), " · "];
  return h("article.card.stack.action",
    h("header", avatar(name), h("div", h("h2.sentence", actionName(action)), h("p.muted", name, " · ", number, relative(action.created_at))), status),
    explanation,
    h("div.columns", exactly(action), known(action)),
    h("footer.spread.wraps", links(action) ?? h("span"), h("div.row", buttons)),
  );
}

function laterMessages(approval) {
  const since = approval.customer_messages_since;
  return since.length > 0 && notice("warn", "message", h("div.background", h("strong", t("The customer has written since:")), since.map((message) => said(approval, message))));
}

function approvalCard(approval, refresh) {
  const url = path`/v1/approvals/${approval.id}`;
  async function decide(verb, title, confirm, look, done) {
    const latest = await get(url);
    const content = [
      h("p.sentence", h("strong", actionName(approval))),
      laterMessages(latest),
      earlierActions(latest),
      exactly(approval),
      field(t("Reason"), h("textarea", { name: "reason", rows: 2, maxlength: 2000, autofocus: true }), t("Optional, and kept for your team. The customer is told only the outcome.")),
    ];
    ask({ title, content, confirm, look }, ({ reason }) => post(`${url}/${verb}`, { reason: reason.trim() || null }).then(() => toast(done)).finally(refresh));
  }
  return actionCard(
    approval,
    h("span.badge.warn", { title: t("It expires if nobody decides") }, relative(approval.expires_at, "left")),
    [notice("plain", "approvals", worded(approval, "approval_reason")), earlierActions(approval), ownWords(approval), laterMessages(approval)],
    [
      button(t("Reject"), () => decide("reject", t("Reject this action?"), t("Reject"), "danger", t("Rejected"))),
      button(t("Approve"), () => decide("approve", t("Approve this action?"), t("Approve"), "primary", t("Approved. It is being carried out.")), { look: "primary" }),
    ],
  );
}

function unknownCard(effect, refresh) {
  function settle(happened, confirm, consequence) {
    const isPaid = happened && effect.operation === "issue_refund" && effect.context.order;
    const content = [
      h("p.sentence", h("strong", actionName(effect))),
      h("p", consequence),
      isPaid && field(t("Amount that was paid"), h("input", { name: "amount", inputmode: "decimal", required: true, pattern: "[0-9]+([.,][0-9]+)?", value: effect.arguments.amount })),
      field(t("What you saw"), h("textarea", { name: "note", rows: 2, maxlength: 2000, autofocus: true })),
    ];
    ask({ title: t("Settle this action"), content, confirm }, ({ note, amount }) =>
      post(path`/v1/effects/${effect.id}/settle`, { happened, amount: amount?.replace(",", "."), note: note.trim() || null }).then(() => toast(t("Settled"))).finally(refresh));
  }
  const advice = h("p", t("The other system gave no clear answer. Look there, and say whether it happened. It was sent with this Idempotency-Key:"), " ", h("code", effect.id));
  return actionCard(effect, badgeFrom(EFFECT_STATUSES, effect.status), notice("bad", "alert", advice, effect.error && h("small", worded(effect))), [
    button(t("It did not happen"), () => settle(false, t("It did not happen"), t("The customer is told so, and it can be asked for again."))),
    button(t("It happened"), () => settle(true, t("It happened"), t("The customer is told that it is done."))),
  ]);
}

function showRecord(effect) {
  dialog(t("Action"), h("div.stack",
    h("p.sentence", h("strong", actionName(effect))),
    facts([
      [t("Status"), badgeFrom(EFFECT_STATUSES, effect.status)],
      [t("Asked"), dateTime(effect.created_at)],
      [t("Decided by"), effect.decided_by],
      [t("Reason"), effect.decision_reason],
      [t("Settled by"), effect.settled_by],
      [t("What they saw"), effect.settlement_note],
      [t("Error"), worded(effect)],
    ]),
    exactly(effect),
    effect.result && h("section", h("h3", t("Result")), fields(effect.result)),
    links(effect),
  ));
}
