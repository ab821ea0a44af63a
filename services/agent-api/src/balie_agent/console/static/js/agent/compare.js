// Recent real questions, with the reply that was given beside the one that a draft would give.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { relative, usd } from "../format.js";
import { plural, t } from "../i18n.js";
import { runBadge } from "../labels.js";
import { panel } from "../live.js";
import { formatted } from "../markdown.js";
import { runFigures, stepView, toldSteps } from "../trace.js";
import { badge, button, dialog, empty, notice } from "../ui.js";
import { consequences, runTrial } from "./trials.js";

const AT_ONCE = 2;

export function compareTab({ signal, draft, isUsable }) {
  const load = () => get(path`/v1/agents/${draft.agent}/questions`);

  function render({ items }) {
    if (!items.length) return empty("message", t("No real questions yet"), t("Once customers have written, you can try a change on what they asked."));
    const summary = h("p", { role: "status" });
    const results = new Map();
    const rows = items.map((question) => row(question, (result) => {
      results.set(question, result);
      const all = [...results.values()];
      const changed = all.filter((each) => !each.isSame).length;
      const cost = usd(all.reduce((sum, each) => sum + Number(each.cost), 0));
      fill(summary, t("Tried: {tried}. With another reply: {changed}. Cost: {cost}.", { tried: all.length, changed, cost }));
    }));
    async function tryAll() {
      if (!isUsable()) return;
      const waiting = [...rows];
      const work = async () => {
        while (waiting.length && !signal.aborted) if (!(await waiting.shift().attempt())) waiting.length = 0;
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
    }
    return [
      notice("plain", "playground", t("A trial makes no refund, sends nothing and counts in no report. It reads today’s documents and orders, and the model is paid for.")),
      h("div.row", button(plural(rows.length, "Try {count} question", "Try {count} questions"), tryAll, { look: "primary" }), summary),
      rows,
    ];
  }

  function row(question, onResult) {
    const version = question.settings_version;
    const given = h("div.stack", side(version ? t("Given, under version {version}", { version }) : t("Given"), question, question.reply));
    const title = () => (draft.fields.length ? t("With your draft") : t("With the saved settings"));
    const tried = h("div.stack", h("h3", title()), h("div", button(t("Try this one"), () => isUsable() && element.attempt())));
    const element = h("section.card.question",
      h("div.spread", h("strong.text", { dir: "auto" }, question.text), h("a.row.whole", { href: `#/runs/${question.run_id}` }, relative(question.created_at))),
      h("div.side-by-side", given, tried),
    );
    /** Whether it gave a result. */
    element.attempt = async () => {
      fill(tried, h("h3", title()), h("div.loading", { role: "status", "aria-label": t("Loading") }));
      try {
        const trial = await runTrial(draft.agent, draft, { run_id: question.run_id });
        const differs = trial.outcome !== question.outcome || trial.handoff !== question.handoff;
        const isSame = trial.final_answer === question.reply;
        const steps = () => dialog(t("How the reply came about"), h("div.stack", runFigures(trial), h("ol.steps", toldSteps(trial, trial.steps).map(stepView))), "wide");
        fill(tried,
          side(title(), trial, trial.final_answer, differs ? badge(t("Another outcome"), "info") : isSame && badge(t("Same reply"))),
          consequences(trial),
          h("div", button(t("Details"), steps, { look: "chip" })),
        );
        onResult({ isSame, cost: trial.cost_usd });
        return true;
      } catch (error) {
        fill(tried, h("h3", title()), notice("bad", "alert", error.message), h("div", button(t("Try again"), element.attempt)));
        return false;
      }
    };
    return element;
  }

  return panel({ signal, load, render });
}

function side(title, run, reply, mark) {
  return [
    h("div.row", h("h3", title), runBadge(run), mark),
    reply ? h("div.text", { dir: "auto" }, formatted(reply)) : h("p.muted", t("No reply")),
  ];
}
