// The overview by run: what each reply came to, what it cost, and what failed.

import { withQuery } from "../api.js";
import { barChart } from "../charts.js";
import { h } from "../dom.js";
import { number, percent, usd } from "../format.js";
import { plural, t } from "../i18n.js";
import { RUN_RESULTS, reasonName } from "../labels.js";
import { badge, card } from "../ui.js";
import { heading, seriesOf, share, sumOf, tile } from "./parts.js";

const DEFINITIONS = {
  answered: t("It answered, quoted a page, or told of an action, even one that waits for approval."),
  asked: t("It asked the customer something, or offered choices."),
  small_talk: t("A greeting, thanks or the like."),
  declined: t("It refused something that is not about the business."),
  handed_off: t("It asked for a person, even if it answered a part."),
  failed: t("It hit a limit or an error, and a person was asked for."),
  cancelled: t("It was stopped, as by a pause or a takeover."),
  under_way: t("It has not ended yet."),
};
const SERIES = [
  [t("Answered"), "good", ["answered"]],
  [t("Handed off"), "warn", ["handed_off"]],
  [t("Failed"), "bad", ["failed"]],
  [t("The rest"), "neutral", ["asked", "small_talk", "declined", "cancelled", "under_way"]],
];
const TOOL_ERRORS_TO_WORRY_AT = 0.05;

export function runFigures({ totals, periods, p95, failure_reasons: failures, tools }, labels, { agent }) {
  const runs = sumOf(totals, Object.keys(RUN_RESULTS));
  const list = (filters) => withQuery("#/runs", { ...filters, agent, since: periods[0].starts_at });
  const spend = [{ label: t("Cost"), tone: "info", values: periods.map((period) => Number(period.cost_usd)) }];
  const row = (label, value) => h("div.spread", h("span.muted", label), h("strong", value));
  const failure = ({ reason, runs: count }) => share({ label: reasonName(reason), count, of: totals.failed, tone: "bad", href: list({ failure_reason: reason }) });
  return h("section.part.by-run",
    heading(plural(runs, "{count} run", "{count} runs"), t("A run is one attempt to reply. Each is in exactly one of these counts. Together they cost {cost}, or {each} a run.", { cost: usd(totals.cost_usd), each: usd(totals.cost_usd / (runs || 1)) })),
    h("div.tiles", Object.entries(RUN_RESULTS).map(([result, [label]]) =>
      tile({ label, tone: SERIES.find(([, , results]) => results.includes(result))[1], value: number(totals[result]), note: percent(totals[result] / (runs || 1)), definition: DEFINITIONS[result], href: list({ result }) }),
    )),
    h("div.charts",
      card(t("Runs"), barChart({ title: t("Runs"), labels, series: seriesOf(periods, SERIES), format: number })),
      card(t("Cost"), barChart({ title: t("Cost"), labels, series: spend, format: usd, formatTick: usd, smallestStep: 0.001 })),
    ),
    h("div.thirds",
      card(t("95% of runs stay within"), p95
        ? [row(t("Turns"), number(p95.turns)), row(t("Tokens"), number(p95.tokens)), row(t("Cost"), usd(p95.cost_usd)), h("small.muted", plural(p95.runs, "From {count} run that called the model.", "From {count} runs that called the model."))]
        : h("p.muted", t("No run called a model."))),
      card(t("Why runs failed"), failures.length ? failures.map(failure) : h("p.muted", t("No run failed."))),
      card(t("Tool errors"), tools.length ? toolRows(tools) : h("p.muted", t("No tool was called."))),
    ),
  );
}

function toolRows(tools) {
  const sum = (field) => tools.reduce((total, tool) => total + tool[field], 0);
  const row = (name, errors, calls) => h("div.spread",
    name,
    h("span.row.whole", h("small.muted", `${number(errors)} / ${number(calls)}`), badge(percent(errors / calls), errors / calls > TOOL_ERRORS_TO_WORRY_AT ? "bad" : "neutral")),
  );
  return [row(h("strong", t("All tools")), sum("errors"), sum("calls")), tools.map((tool) => row(h("code.clipped", tool.name), tool.errors, tool.calls))];
}
