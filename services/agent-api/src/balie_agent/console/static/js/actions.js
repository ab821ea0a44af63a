// An action of the agent's, such as a refund: its fields, and what became of it.

import { h } from "./dom.js";
import { dateTime, relative } from "./format.js";
import { t, worded } from "./i18n.js";
import { EFFECT_STATUSES, actionName, badgeFrom } from "./labels.js";
import { facts } from "./ui.js";

// Balie's own fields, and names that businesses' tools often use. Any other keeps its name.
const FIELDS = {
  order_number: t("Order"),
  amount: t("Amount"),
  reason: t("Reason"),
  status: t("Status"),
  name: t("Name"),
  phone: t("Phone"),
  email: t("E-mail"),
  address: t("Address"),
  date: t("Date"),
  quantity: t("Quantity"),
};

const literally = (value) => (value && typeof value === "string" ? value : JSON.stringify(value));

function readably(value) {
  if (Array.isArray(value)) return value.map(readably).join("\n");
  return /^\d{4}-\d\d-\d\dT/.test(value) && Date.parse(value) ? dateTime(value) : value !== null && literally(value);
}

/** Nested values as flat `[name, text]` pairs. */
function pairs(value, write, prefix = "") {
  return Object.entries(value ?? {}).flatMap(([key, item]) => {
    const name = prefix + (Object.hasOwn(FIELDS, key) ? FIELDS[key] : key.replaceAll("_", " "));
    return item?.constructor === Object ? pairs(item, write, `${name} › `) : [[name, write(item)]];
  });
}

export const fields = (value) => facts(pairs(value, readably));

export function exactly({ operation, arguments: given }) {
  return h("section.exact", h("h3", t("Exactly what is sent"), " ", h("code", operation)), facts(pairs(given, literally)));
}

function byWhom({ status, decided_by: decider, settled_by: settler }) {
  if (settler) return t("Settled by {name}", { name: settler });
  if (decider) return status === "rejected" ? t("Rejected by {name}", { name: decider }) : t("Approved by {name}", { name: decider });
  return status === "done" && t("Automatic, within the limits");
}

/** One action in a list, with who decided it and why. */
export function actionLine(effect) {
  const why = effect.settlement_note ?? effect.decision_reason;
  const by = byWhom(effect);
  return h("div.effect",
    h("span.sentence", actionName(effect)),
    h("div.row", badgeFrom(EFFECT_STATUSES, effect.status), relative(effect.created_at)),
    by && h("small.text", by, why && `: “${why}”`),
    effect.status === "refused" && effect.error && h("small.muted", worded(effect)),
  );
}
