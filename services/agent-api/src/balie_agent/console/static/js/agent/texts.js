// The fixed texts that customers get, by when each is sent.

import { t } from "../i18n.js";
import { prose } from "./kinds.js";

export const TEXT_GROUPS = [
  [t("Everyday replies"), {
    introduction: t("Before the first reply"),
    greeting: t("To a greeting, with no model"),
    thanks: t("To thanks, with no model"),
    acknowledgement: t("To an “OK”, with no model"),
    off_topic: t("To a question that is not about the business"),
    source: t("The word before a reply’s sources"),
    quote: t("Before a quoted passage"),
    choices: t("Before a list of options"),
    choices_button: t("The button that opens the options"),
    talk_to_a_person: t("The option that calls a person"),
  }],
  [t("Passing to a person"), {
    handoff: t("A person will help"),
    still_waiting: t("The customer is still waiting"),
    closed: t("Added outside your hours"),
    dont_know: t("The agent has no answer"),
    escalation: t("An escalation topic with no reply of its own"),
    failure: t("The agent could not finish"),
    request_filed: t("A request was filed for the team"),
    file_received: t("A file was passed to the team"),
  }],
  [t("Refunds and other actions"), {
    refund: t("How a refund is named"),
    refund_without_amount: t("How a refused refund is named"),
    effect_done: t("It was done"),
    effect_repeated: t("It had been done before"),
    effect_not_repeated: t("It was not done a second time"),
    effect_overtaken: t("It was done, and perhaps undone"),
    effect_waiting: t("It waits for approval"),
    effect_rejected: t("The team rejected it"),
    effect_expired: t("Nobody decided in time"),
    effect_refused: t("It could not be done"),
    effect_unknown: t("It is not confirmed yet"),
  }],
  [t("Did this help?"), {
    helped_question: t("The question under an answer"),
    helped_yes: t("The button for yes"),
    helped_no: t("The button for no"),
    helped_sorry: t("After a no"),
  }],
  [t("Other moments"), {
    please_type: t("To a voice note that cannot be heard"),
    please_describe: t("To a message that cannot be opened"),
    share_contact: t("Asking for the customer’s contact"),
    superseded: t("A newer message came first"),
    opted_out: t("The customer opted out"),
  }],
];
export const TEXT_NAMES = Object.assign({}, ...TEXT_GROUPS.map(([, names]) => names));

/** The blanks that Balie fills in. */
export function blanksOf(key) {
  if (key.startsWith("effect_")) return ["{what}"];
  return { closed: ["{day}", "{time}"], refund: ["{amount}", "{order}"], refund_without_amount: ["{order}"] }[key] ?? [];
}

export function fixedText(key) {
  const blanks = blanksOf(key);
  return {
    ...prose(2),
    problem(value) {
      if (!value.trim()) return t("Write some text.");
      const rest = ["{{", "}}", ...blanks].reduce((text, allowed) => text.replaceAll(allowed, ""), value);
      if (!/[{}]/.test(rest)) return null;
      return blanks.length ? t("Only these can stand in braces: {blanks}", { blanks: blanks.join(" ") }) : t("This text has no blanks, so leave out the braces.");
    },
  };
}
