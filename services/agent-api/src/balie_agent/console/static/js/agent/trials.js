// What the Playground and the side-by-side view share about trials.

import { path, post } from "../api.js";
import { h } from "../dom.js";
import { t, worded } from "../i18n.js";
import { reasonName } from "../labels.js";
import { notice } from "../ui.js";

export function runTrial(agent, draft, question) {
  return post(path`/v1/agents/${agent}/trials`, { settings: draft?.fields.length ? draft.patch() : null, ...question });
}

/** What would have happened besides the reply. */
export function consequences(trial) {
  function action({ label: what, ...each }) {
    if (each.is_repeat) return notice("neutral", "clock", t("Asked for before, so not weighed again: {what}.", { what }));
    if (each.status === "waiting") return notice("warn", "approvals", t("Would wait for approval: {what}.", { what }), " ", worded(each, "approval_reason"));
    return notice("info", "check", t("Would be done: {what}.", { what }));
  }
  return [
    trial.actions.map(action),
    trial.handoff && notice("warn", "team", t("Would go to a person."), " ", h("span", { dir: "auto" }, worded(trial, "handoff_reason"))),
    trial.fallback_reason && notice("bad", "alert", t("This is not the model’s reply: {reason}.", { reason: reasonName(trial.fallback_reason) })),
  ].flat().filter(Boolean);
}
