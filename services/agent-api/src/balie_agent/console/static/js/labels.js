// The API's codes, in words. A code that is not listed is shown as it is.

import { money } from "./format.js";
import { t, wordCause } from "./i18n.js";
import { badge } from "./ui.js";

export const RUN_STATUSES = {
  pending: [t("Queued"), "neutral"],
  running: [t("Running"), "info"],
  completed: [t("Completed"), "good"],
  failed: [t("Failed"), "bad"],
  cancelled: [t("Cancelled"), "neutral"],
};

const OUTCOMES = {
  answered: [t("Answered"), "good"],
  quoted: [t("Quoted a page"), "good"],
  asked: [t("Asked back"), "info"],
  small_talk: [t("Small talk"), "neutral"],
  declined: [t("Off topic"), "neutral"],
  handed_off: [t("Handed off"), "warn"],
};

// The counts of the overview. Each run is in exactly one.
export const RUN_RESULTS = {
  answered: OUTCOMES.answered,
  asked: OUTCOMES.asked,
  small_talk: OUTCOMES.small_talk,
  declined: OUTCOMES.declined,
  handed_off: OUTCOMES.handed_off,
  failed: RUN_STATUSES.failed,
  cancelled: RUN_STATUSES.cancelled,
  under_way: [t("Under way"), "info"],
};

const FAILURE_CODES = [
  "max_turns_exceeded", "budget_exceeded", "deadline_exceeded", "model_refusal", "context_exceeded",
  "unusable_response", "too_many_recoveries", "restored_from_backup", "internal_error", "unknown_stop_reason",
];
export const FAILURES = Object.fromEntries(FAILURE_CODES.map((code) => [code, wordCause({ code })]));

const REASONS = {
  ...FAILURES,
  cancelled: t("Cancelled"),
  taken_over: t("A person took over"),
  paused: t("The agent was paused"),
  not_listed: t("Number not listed"),
  superseded: t("A newer message came first"),
  withdrawn: t("The message was withdrawn"),
  model_unavailable: t("The model was unavailable"),
  judge_unavailable: t("The judge was unavailable"),
  spend_cap_reached: t("The spend cap was reached"),
  uncited: t("The reply cited nothing"),
};

export const EFFECT_STATUSES = {
  waiting: [t("Awaiting approval"), "warn"],
  approved: [t("Approved"), "info"],
  sending: [t("Being carried out"), "info"],
  unknown: [t("Outcome unknown"), "bad"],
  done: [t("Done"), "good"],
  refused: [t("Not carried out"), "bad"],
  rejected: [t("Rejected"), "neutral"],
  expired: [t("Expired"), "neutral"],
};

export const ROLES = { support: t("Support"), admin: t("Admin") };

const MESSAGE_KINDS = {
  image: t("Photo"),
  audio: t("Voice note"),
  video: t("Video"),
  document: t("Document"),
  sticker: t("Sticker"),
  location: t("Location"),
  contacts: t("Contact card"),
  contact_shared: t("Shared their contact"),
  request_contact: t("Asks for their contact"),
  feedback: t("Did this help?"),
  reaction: t("Reaction"),
  order: t("Order"),
  template: t("Template"),
  revoked: t("Deleted by the customer"),
  opt_out: t("Opted out"),
  opt_in: t("Opted in again"),
  unsupported: t("Unsupported message"),
};

export const reasonName = (code) => REASONS[code] ?? code;
export const kindName = (kind) => MESSAGE_KINDS[kind];
export const badgeFrom = (table, code) => badge(...(table[code] ?? [code]));

/** An action's own label is in the customer's language, which staff may not read. */
export function actionName({ operation, label, arguments: given, context, result }) {
  const currency = context.order?.currency;
  if (operation !== "issue_refund" || !currency || !given.amount) return label;
  return t("Refund of {amount} for order {order}", { amount: money(result?.amount ?? given.amount, currency), order: given.order_number });
}

export function runBadge(run) {
  return run.status === "completed" ? badgeFrom(OUTCOMES, run.handoff ? "handed_off" : run.outcome) : badgeFrom(RUN_STATUSES, run.status);
}
