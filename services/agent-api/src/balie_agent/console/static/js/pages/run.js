// One run: its steps, its figures, what it did, and cancelling it.

import { actionLine } from "../actions.js";
import { get, path, post } from "../api.js";
import { draw, fill, h, sync } from "../dom.js";
import { dateTime, elapsed } from "../format.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { reasonName, runBadge } from "../labels.js";
import { failure, live, loading } from "../live.js";
import { formatted } from "../markdown.js";
import { runFigures, stepView, toldSteps } from "../trace.js";
import { ask, badge, button, card, empty, facts, pageHeader, toast } from "../ui.js";

const UNDER_WAY = ["approved", "sending"];

export const whyItStopped = (run) => reasonName(run.failure_reason ?? run.stop_reason);

const effectsOf = async (run) => (await get("/v1/effects", { conversation_id: run.conversation_id, run_id: run.id })).items;

export function runPage({ signal, id }) {
  const url = path`/v1/runs/${id}`;
  const [actions, steps, summary] = [h("div.row"), h("ol.steps"), h("aside.card.stack")];
  const noSteps = empty("clock", t("No steps yet"));
  const layout = h("div.with-side", { hidden: true }, card(t("Step by step"), steps, noSteps), summary);
  const status = h("div.contents", loading());
  let isAtRest = false;

  const refresh = live({
    signal,
    seconds: () => (isAtRest ? 600 : 1),
    async load() {
      const run = await get(url); // first, so that a run that has ended comes with all its steps
      return [run, ...await Promise.all([get(`${url}/steps`), effectsOf(run)])];
    },
    show([run, { items }, effects]) {
      isAtRest = Boolean(run.ended_at) && !effects.some((effect) => UNDER_WAY.includes(effect.status));
      fill(status);
      layout.hidden = false;
      noSteps.hidden = items.length > 0;
      sync(steps, toldSteps(run, items), (step) => step.position, stepView);
      draw(summary, [run, effects], summaryOf);
      draw(actions, Boolean(run.ended_at), (hasEnded) => [
        h("a.button", { href: `#/inbox/${run.conversation_id}` }, t("Open the conversation")),
        !hasEnded && button(t("Cancel run"), () => cancel(run), { look: "danger" }),
      ]);
    },
    onError: (error) => fill(status, failure(error, !layout.hidden, refresh)),
    onGone() {
      layout.remove();
      fill(actions);
      fill(status, empty("search", t("This run does not exist"), t("It may have been erased.")));
    },
  });

  async function cancel(run) {
    try {
      await post(`${url}/cancel?unless_acted=true`);
      toast(t("Run cancelled"));
    } catch (error) {
      if (error.code !== "run_has_acted") throw error;
      warnOf(await effectsOf(run));
    } finally {
      refresh();
    }
  }

  function warnOf(effects) {
    const content = [
      h("p", t("Cancelling stops the reply. It does not stop or undo this:")),
      h("div.background", effects.map(actionLine)),
      effects.some((effect) => effect.status === "waiting") && h("p", t("What awaits approval can still be rejected under Approvals.")),
    ];
    const cancelAnyway = () => post(`${url}/cancel`).then(() => toast(t("The reply is cancelled. The action goes ahead."))).finally(refresh);
    ask({ title: t("Cancel this run anyway?"), content, confirm: t("Cancel run"), decline: t("Let it run"), look: "danger" }, cancelAnyway);
  }

  return h("div.page", h("a.crumb", { href: "#/runs" }, icon("back"), t("Runs")), pageHeader(t("Run"), null, actions), status, layout);
}

function summaryOf([run, effects]) {
  return [
    h("div.row", runBadge(run), whyItStopped(run) && badge(whyItStopped(run))),
    runFigures(run),
    facts([[t("Agent"), run.agent], [t("Version of the settings"), run.settings_version], [t("Started"), dateTime(run.created_at)], [t("Took"), run.ended_at && elapsed(run.created_at, run.ended_at)], ["Id", h("code", run.id)]]),
    effects.length > 0 && [h("h3", t("Actions")), h("div.background", effects.map(actionLine))],
    run.final_answer && [h("h3", t("What the customer got")), h("div.preview.text", formatted(run.final_answer))],
  ];
}
