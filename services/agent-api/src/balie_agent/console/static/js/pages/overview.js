// How the agents are doing, what they cost, and the switch that pauses them.

import { get, path, post, withQuery } from "../api.js";
import { barChart } from "../charts.js";
import { h } from "../dom.js";
import { date, number, percent, usd } from "../format.js";
import { language, plural, t } from "../i18n.js";
import { reasonName } from "../labels.js";
import { panel } from "../live.js";
import { ask, badge, busy, card, empty, meter, pageHeader, segmented, select, toast } from "../ui.js";

const RESULTS = [
  ["answered", t("Answered"), "good"],
  ["handed_off", t("Handed off"), "warn"],
  ["failed", t("Failed"), "bad"],
];
const TOOL_ERRORS_TO_WORRY_AT = 0.05;
const SPEND_TO_WORRY_AT = 0.8;

export function overviewPage({ signal }) {
  const filters = { days: 7, agent: "" };
  const choose = (changes) => Object.assign(filters, changes) && report.refresh();
  const report = panel({ signal, seconds: 20, load: () => get("/v1/overview", filters), render: (overview) => figures(overview, filters) });
  const agents = panel({ signal, seconds: 5, load: () => get("/v1/agents"), render: ({ items }) => h("section.card.agents", items.map((agent) => agentRow(agent, agents.refresh))) });
  const agentChoice = panel({
    signal,
    load: () => get("/v1/agents"),
    render: ({ items }) => items.length > 1 && select([["", t("Any agent")], ...items.map(({ name }) => [name, name])], "", { "aria-label": t("Agent"), onchange: ({ target }) => choose({ agent: target.value }) }),
  });
  const periods = segmented(t("Period"), [[1, t("Today")], [7, t("7 days")], [30, t("30 days")]], filters.days, (days) => choose({ days }));
  return h("div.page", pageHeader(t("Overview"), t("How the agent is doing, and what it costs."), agentChoice, periods), agents, report);
}

function agentRow(agent, refresh) {
  const { name, paused } = agent;
  const share = Number(agent.daily_spend_cap_usd) ? agent.spent_today_usd / agent.daily_spend_cap_usd : 1;
  const set = (verb, done) => post(path`/v1/agents/${name}/${verb}`).then(() => toast(done)).finally(refresh);
  const pause = () => ask(
    { title: t("Pause {name}?", { name }), content: h("p", t("It stops at once. Everyone who writes waits for a person until you resume it.")), confirm: t("Pause"), look: "danger" },
    () => set("pause", t("Paused")),
  );
  const onclick = ({ currentTarget }) => busy(currentTarget, paused ? () => set("resume", t("Answering again")) : pause);
  return h("div.agent",
    h("div", h("div.row", h("h2", name), agent.draft_only && badge(t("Drafts only"), "info")), h("p.muted", agent.model ?? t("Quote mode: no language model"))),
    h("div.spend",
      h("div.spread", h("span.muted", t("Spent today")), h("span", t("{spent} of {cap}", { spent: usd(agent.spent_today_usd), cap: usd(agent.daily_spend_cap_usd) }))),
      meter(share, t("Spent today"), share >= 1 ? "bad" : share >= SPEND_TO_WORRY_AT ? "warn" : "good"),
    ),
    h("button.switch", { type: "button", role: "switch", "aria-checked": String(!paused), "aria-label": t("{name} answers customers", { name }), onclick }, paused ? t("Paused") : t("Answering")),
  );
}

function tile(label, value, note, tone) {
  return h("div.tile", h(tone ? `span.key.${tone}` : "span", label), h("strong", { "--characters": value.length }, value), h("small.muted", note));
}

function figures({ totals, periods, p95, timezone, failure_reasons: failures, tools }, { days, agent }) {
  const runs = totals.answered + totals.handed_off + totals.failed;
  if (!runs && !totals.cancelled) {
    return h("div.card", empty("overview", t("No runs in this period"), null, h("a.button", { href: "#/playground" }, t("Start one in the Playground"))));
  }
  const style = days === 1 ? { hour: "numeric" } : { day: "numeric", month: language === "en" ? "short" : "numeric" };
  const labels = periods.map((period) => date(period.starts_at, { ...style, timeZone: timezone }));
  const series = RESULTS.map(([name, label, tone]) => ({ label, tone, values: periods.map((period) => period[name]) }));
  const spend = [{ label: t("Cost"), tone: "info", values: periods.map((period) => Number(period.cost_usd)) }];
  const row = (label, value) => h("div.spread", h("span.muted", label), h("strong", value));
  return [
    h("div.tiles",
      RESULTS.map(([name, label, tone]) => tile(label, number(totals[name]), t("{percent} of runs", { percent: percent(totals[name] / (runs || 1)) }), tone)),
      tile(t("Cost"), usd(totals.cost_usd), t("{cost} a run", { cost: usd(totals.cost_usd / (runs + totals.cancelled)) }), "info"),
    ),
    h("div.charts",
      card(t("Runs"), barChart({ title: t("Runs"), labels, series, format: number })),
      card(t("Cost"), barChart({ title: t("Cost"), labels, series: spend, format: usd, smallestStep: 0.001 })),
    ),
    h("div.thirds",
      card(t("95% of runs stay within"), p95
        ? [row(t("Turns"), number(p95.turns)), row(t("Tokens"), number(p95.tokens)), row(t("Cost"), usd(p95.cost_usd)), h("small.muted", plural(p95.runs, "From {count} run that called the model.", "From {count} runs that called the model."))]
        : h("p.muted", t("No run called a model."))),
      card(t("Why runs failed"), failures.length ? failures.map((failure) => failureRow(failure, totals.failed, agent)) : h("p.muted", t("No run failed."))),
      card(t("Tool errors"), tools.length ? toolRows(tools) : h("p.muted", t("No tool was called."))),
    ),
  ];
}

function failureRow({ reason, runs }, failed, agent) {
  const link = h("a", { href: withQuery("#/runs", { failure_reason: reason, agent }) }, reasonName(reason));
  return h("div.ranked", h("div.spread", link, h("strong", number(runs))), meter(runs / failed, reasonName(reason), "bad"));
}

function toolRows(tools) {
  const sum = (field) => tools.reduce((total, tool) => total + tool[field], 0);
  const row = (name, errors, calls) => h("div.spread",
    name,
    h("span.row.whole", h("small.muted", `${number(errors)} / ${number(calls)}`), badge(percent(errors / calls), errors / calls > TOOL_ERRORS_TO_WORRY_AT ? "bad" : "neutral")),
  );
  return [row(h("strong", t("All tools")), sum("errors"), sum("calls")), tools.map((tool) => row(h("code.clipped", tool.name), tool.errors, tool.calls))];
}
