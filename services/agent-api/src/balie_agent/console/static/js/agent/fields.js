// Every setting: its tab, its name for people, and the kind of control that edits it.

import { fill, h } from "../dom.js";
import { LANGUAGES, t } from "../i18n.js";
import { ROLES } from "../labels.js";
import { TOPIC } from "./draft.js";
import { days, hours, timezone } from "./hours.js";
import { NOT_SET, checkbox, group, numeric, oneOf, prose, someOf, splitUp, switched, words } from "./kinds.js";
import { TEXT_NAMES, blanksOf, fixedText } from "./texts.js";

const MILLION = 1_000_000;
const MOST_EXAMPLES = 100;
const count = (least, unit, more) => numeric({ whole: true, least, most: 100 * MILLION, unit, ...more });
const duration = (unit) => numeric({ least: 0.001, most: 10 * MILLION, unit });
const money = (more) => numeric({ exact: true, least: 0, most: MILLION, ...more });

const currency = {
  control: (value, set, label) => h("div.quantity", h("input", { value, maxlength: 3, placeholder: "BRL", "aria-label": label, oninput: ({ target }) => set(target.value.trim().toUpperCase() || null) })),
  show: (value) => value,
  problem: (value) => value && !/^[a-z]{3}$/i.test(value) && t("Use a code of three letters, such as BRL or EUR."),
};

const automatic = switched(
  group([
    ["per_order", t("Most for one order"), money()],
    ["per_customer_per_day", t("Most for one customer in 24 hours"), money()],
    ["per_day", t("Most for all customers in 24 hours"), money({ optional: true }), t("Leave it empty for no limit.")],
    ["currency", t("Currency"), currency, t("If you give one, an order in another currency needs approval.")],
  ]),
  {
    text: t("Refund small amounts without approval"),
    off: null,
    start: { per_order: { typed: "" }, per_customer_per_day: { typed: "" }, per_day: null, currency: null },
    whenOff: t("Off: every refund needs approval"),
  },
);

const askIfHelped = {
  control: (value, set) => h("div.choices", checkbox(t("Put two buttons under each answer on WhatsApp"), value, set)),
  show: (value) => (value ? t("On") : t("Off")),
};

const examples = {
  control: (value, set, label) => prose(Math.min(12, Math.max(4, value.length + 1))).control(value.join("\n"), (text) => set(splitUp(text, "\n")), label),
  show: (value) => value.join("; "),
  problem(value) {
    if (!value.length || !value.every((each) => /[\p{L}\p{N}]/u.test(each))) return t("Write at least one, each in words.");
    return value.length > MOST_EXAMPLES && t("Keep it to {count} lines.", { count: MOST_EXAMPLES });
  },
};

/** One text for everybody, or one for each language. */
const wording = {
  control(value, set, label) {
    const isByLanguage = value?.constructor === Object;
    let [one, many] = isByLanguage ? [Object.values(value)[0] ?? "", value] : [value ?? "", {}];
    const tell = (byLanguage) => set(byLanguage ? (Object.keys(many).length ? many : null) : (one.trim() ? one : null));
    const inLanguage = ([code, name]) => h("div.field", h("small", name), prose(2).control(many[code], (text) => {
      many = Object.fromEntries(Object.entries({ ...many, [code]: text }).filter(([, each]) => each.trim()));
      tell(true);
    }, `${label}: ${name}`));
    const boxes = h("div.parts");
    const show = (byLanguage) => fill(boxes, byLanguage ? Object.entries(LANGUAGES).map(inLanguage) : prose(2).control(one, (text) => {
      one = text;
      tell(false);
    }, label));
    const toggle = (byLanguage) => {
      show(byLanguage);
      tell(byLanguage);
    };
    return h("div.field", show(isByLanguage), h("div.choices", checkbox(t("A text for each language"), isByLanguage, toggle)));
  },
  show: (value) => (typeof value === "string" ? value : Object.values(value).join(" / ")),
};

const topicParts = group([
  ["examples", t("What customers write"), examples, t("One example a line, in any language. A few are enough.")],
  ["text", t("What they are told"), wording, t("Leave it empty for the usual text.")],
  ["threshold", t("Likeness needed"), numeric({ least: 1, most: 100, scale: 100, unit: "%" }), t("How like the examples a message must be. Lower catches more.")],
]);
const topic = {
  control: (value, ...rest) => (value ? topicParts.control(value, ...rest) : h("p.muted", t("This topic is removed."))),
  show: (value) => (value ? topicParts.show(value) : NOT_SET),
  problem: (value) => value && topicParts.problem(value),
};

// By tab, each is `[label, kind, hint]`.
export const FIELDS = {
  policy: {
    policy: [t("Policy"), prose(12), t("Rules and facts that the model follows, and may tell customers. Amounts for refunds are enforced under Refunds, whatever you write here.")],
    tone: [t("Tone"), prose(3, t("Warm and informal. Use the customer’s first name, and no emoji.")), t("How the model writes. It does not change the fixed texts.")],
    ask_if_helped: [t("Ask whether an answer helped"), askIfHelped, t("A “no” calls a person. The Overview counts a “yes” as confirmed.")],
  },
  hours: {
    hours: [t("Opening hours"), hours, t("The agent answers at any time. Outside these hours, a customer who needs a person is told when you are back.")],
    closed_on: [t("Holidays"), days],
    timezone: [t("Time zone"), timezone, t("Also decides when a day begins in reports and daily limits.")],
    "handoff.alert_after_minutes": [t("Alert the team when a customer has waited"), duration(t("minutes"))],
    "handoff.return_after_idle_hours": [t("Release a conversation that a colleague left idle for"), duration(t("hours"))],
  },
  refunds: {
    "refunds.automatic": [t("Automatic refunds"), automatic, t("A refund over any of these amounts waits for a person.")],
    "refunds.statuses": [t("Order statuses that can be refunded"), words, t("As your shop names them, with commas between them.")],
    "refunds.max_age_days": [t("Oldest order that can be refunded"), count(1, t("days"), { optional: true }), t("Leave it empty for no limit.")],
    "refunds.undated_orders": [t("An order with no date"), oneOf([["need_approval", t("Needs approval")], ["qualify", t("Counts as recent enough")]])],
    "refunds.approvers": [t("Who may approve a refund"), someOf([["admin", ROLES.admin], ["support", ROLES.support]])],
    approvals_expire_after_hours: [t("A request for approval expires after"), duration(t("hours"))],
  },
  limits: {
    "limits.daily_spend_usd": [t("Model spend in a day"), money({ unit: "USD" }), t("Past this, the agent quotes your documents until midnight.")],
    "limits.customer_share": [t("One customer’s share of that"), numeric({ exact: true, least: 0.01, most: 100, scale: 100, unit: "%" })],
    "limits.clarifying_questions": [t("Questions in a row before a person is called"), count(0)],
    "limits.history_messages": [t("Earlier messages that the model reads"), count(0)],
    "limits.turns": [t("Model turns for one reply"), count(1)],
    "limits.tokens": [t("Tokens for one reply"), count(1), t("A token is about three quarters of a word. All that the model reads counts, at every turn.")],
    "limits.output_tokens": [t("Tokens that the model writes in one turn"), count(1)],
    "limits.seconds": [t("Time for one reply"), duration(t("seconds"))],
    "limits.call_seconds": [t("Time for one call to the model"), duration(t("seconds"))],
  },
};

/** `title` names it anywhere, and `label` within its own tab. */
export function describe(field) {
  if (field.startsWith(TOPIC)) {
    const name = field.slice(TOPIC.length);
    return { tab: "topics", label: name, title: t("Topic: {name}", { name }), kind: topic };
  }
  const [first, language, key] = field.split(".");
  if (first === "texts") {
    const [label, blanks] = [TEXT_NAMES[key] ?? key, blanksOf(key).join(" ")];
    const hint = blanks && t("Balie fills in {blanks}", { blanks });
    return { tab: "texts", label, title: `${label} (${LANGUAGES[language]})`, kind: fixedText(key), hint, language };
  }
  const tab = Object.keys(FIELDS).find((each) => field in FIELDS[each]);
  const [label, kind, hint] = FIELDS[tab][field];
  return { tab, label, title: label, kind, hint };
}

export const problemWith = (draft, field) => draft.edits.has(field) && !draft.edits.get(field).reset && describe(field).kind.problem?.(draft.value(field));
