// The Playground's chat while it is a trial. The API stores none of it, so it lasts until a reload.

import { session } from "../api.js";
import { t } from "../i18n.js";
import { runTrial } from "./trials.js";

let chat = {};

export function restartTrial() {
  chat = { member: session.member.id, turns: [] };
}

/** `onAsked` is called once the question is on show. If the trial fails, the question is taken back. */
export async function askInTrial({ agent, customer }, draft, input, onAsked) {
  const { turns } = chat;
  const turn = { input, at: new Date().toISOString() };
  const memory = turns.at(-1)?.trial?.memory;
  turns.push(turn);
  onAsked();
  try {
    turn.trial = await runTrial(agent, draft, { input, customer, memory });
  } finally {
    if (!turn.trial) turns.splice(turns.indexOf(turn), 1);
  }
}

/** In the form in which the API gives a real conversation: newest first. */
export function trialChat(chosen) {
  if (chat.member !== session.member.id) restartTrial();
  const runs = chat.turns.map(({ trial }, index) => ({ ...trial, id: `trial-${index}`, steps: null, memory: null })).reverse();
  const messages = chat.turns.flatMap(({ input, at, trial }, index) => [
    { id: `asked-${index}`, author: "customer", status: "received", text: input, sources: [], sent_at: at },
    trial && { id: `reply-${index}`, run_id: `trial-${index}`, author: "bot", status: "received", kind: !trial.final_answer && t("No reply"), text: trial.final_answer, sources: trial.sources, sent_at: trial.ended_at },
  ]);
  const run = runs.find((each) => each.id === chosen) ?? runs.find((each) => each.ended_at);
  return { runs, run, messages: messages.filter(Boolean).reverse(), steps: run ? chat.turns.at(-1 - runs.indexOf(run)).trial.steps : [] };
}
