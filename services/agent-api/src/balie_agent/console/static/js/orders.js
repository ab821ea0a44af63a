// Orders: one as an approver sees it, and all of a customer's beside their conversation.

import { actionLine } from "./actions.js";
import { get, path } from "./api.js";
import { draw, h } from "./dom.js";
import { date, money, number } from "./format.js";
import { t } from "./i18n.js";
import { live, loading } from "./live.js";
import { badge, button, facts } from "./ui.js";

// What the shops that Balie knows call them. Any other is shown as the shop wrote it.
const STATUSES = {
  pending: t("Pending|order"),
  "on-hold": t("On hold|order"),
  paid: t("Paid|order"),
  processing: t("Being prepared|order"),
  unfulfilled: t("Not shipped|order"),
  unshipped: t("Not shipped|order"),
  partly_shipped: t("Partly shipped|order"),
  shipped: t("Shipped|order"),
  delivered: t("Delivered|order"),
  completed: t("Completed|order"),
  cancelled: t("Cancelled|order"),
  partially_refunded: t("Partly refunded|order"),
  refunded: t("Refunded|order"),
};
const REMARKS = {
  partial: t("They may have other orders, which are not listed here."),
  unidentified: t("Their orders are not looked up, as no phone or e-mail address of theirs is verified."),
  unavailable: t("The shop did not answer."),
};
// Moving through the inbox by key must not ask the shop about every conversation on the way.
const LINGER_MILLISECONDS = 300;

const statusName = (status) => (Object.hasOwn(STATUSES, status) ? STATUSES[status] : status);
const day = (moment) => moment && date(moment, { dateStyle: "medium" });

/** An order that was stored with only its first items' names has strings for them. */
function itemList({ items = [], has_more_items: hasMore, currency }) {
  const price = (item) => h("span.amount", `${number(item.quantity)} × ${money(item.price, currency)}`);
  const lines = items.map((item) => h("li", item.name ? [h("span", item.name), price(item)] : item));
  return items.length > 0 && [
    h("ul.items", { tabindex: 0 }, lines),
    hasMore ? h("small.muted", t("The shop lists more items.")) : items.length > 3 && h("small.muted", t("{count} items in all", { count: items.length })),
  ];
}

/** `asked` is the amount of a refund that is yet to be made. */
export function orderView(order, asked) {
  const { total, refunded, currency } = order;
  const isKnown = refunded !== null && refunded !== undefined;
  const paidBack = isKnown ? money(refunded, currency) : t("Some of it; the shop does not say how much");
  return [
    facts([
      [t("Status"), statusName(order.status)],
      [t("Payment"), order.payment_status && statusName(order.payment_status)],
      [t("Placed on"), day(order.created_at)],
      [t("Delivered on"), day(order.delivered_at)],
      [t("Order total"), money(total, currency)],
      [t("Already refunded"), Number(refunded ?? 1) ? h("strong", paidBack) : paidBack],
      [t("Left after this refund"), asked && isKnown && money(Math.max(0, total - refunded - asked), currency)],
    ]),
    itemList(order),
  ];
}

function foldedOrder(order) {
  return h("details.order",
    h("summary",
      h("div.spread", h("strong", order.number), h("span.amount", money(order.total, order.currency))),
      h("div.row", badge(statusName(order.status)), Number(order.refunded ?? 1) > 0 && badge(t("Has a refund"), "warn"), h("small.muted", day(order.created_at))),
    ),
    orderView(order),
  );
}

/**
 * It loads by itself, and only once it is in view, so the chat never waits for the shop. Give
 * `follow` the actions that the conversation lists: when they change, so may the orders.
 */
export function ordersPanel(conversationId, signal) {
  const element = h("section.orders", { "aria-label": t("Orders") }, loading());
  let listed, answer, refresh;

  function show() {
    const { lookup, orders, refunds } = answer;
    const earlier = refunds.filter((refund) => !listed?.some(({ id }) => id === refund.id));
    element.hidden = lookup === "no_shop" && !earlier.length;
    draw(element, [lookup, orders, earlier], () => [
      lookup !== "no_shop" && h("h3", t("Orders")),
      orders.map(foldedOrder),
      lookup === "complete" && !orders.length && h("p.muted", t("The shop has no orders of theirs.")),
      REMARKS[lookup] && h("p.muted", REMARKS[lookup]),
      lookup === "unavailable" && button(t("Try again"), () => refresh()),
      earlier.length > 0 && [h("h3", t("Earlier refunds")), earlier.map(actionLine)],
    ]);
  }

  function take(latest) {
    answer = latest;
    show();
  }

  const load = (turn) => get(path`/v1/conversations/${conversationId}/orders`, {}, turn);
  const onError = () => take({ lookup: "unavailable", orders: [], refunds: answer?.refunds ?? [] });
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.at(-1).isIntersecting) return;
    watcher.disconnect();
    setTimeout(() => (refresh = live({ signal, load, show: take, onError })), LINGER_MILLISECONDS);
  });
  watcher.observe(element);
  signal.addEventListener("abort", () => watcher.disconnect());

  element.follow = (effects) => {
    const states = (all) => all.map(({ id, status }) => id + status).join();
    if (listed && states(listed) !== states(effects)) refresh?.();
    listed = effects;
    if (answer) show();
    return element;
  };
  return element;
}
