// How the agents are doing, what they cost, and the switch that pauses them.

import { get, path, post, withQuery } from "../api.js";
import { h } from "../dom.js";
import { date, usd } from "../format.js";
import { language, t } from "../i18n.js";
import { panel } from "../live.js";
import { agentState } from "../troubles.js";
import { ask, badge, busy, empty, meter, pageHeader, segmented, select, toast } from "../ui.js";
import { conversationFigures, conversationList } from "./conversations.js";
import { runFigures } from "./runs.js";

const PERIODS = [[1, t("Today")], [7, t("7 days")], [30, t("30 days")]];
const SPEND_TO_WORRY_AT = 0.8;

export function overviewPage({ signal, id, query }) {
  const [days, period] = PERIODS.find(([each]) => each === Number(query.get("days"))) ?? PERIODS[1];
  const filters = { days, agent: query.get("agent") ?? "" };
  if (id === "conversations") return conversationList({ signal, query, filters, period });

  function choose(changes) {
    history.replaceState(null, "", withQuery("#/overview", Object.assign(filters, changes)));
    report.refresh();
  }
  const report = panel({
    signal,
    seconds: 20,
    load: async () => ({ filters: { ...filters }, overview: await get("/v1/overview", filters) }),
    render: figures,
  });
  const agents = panel({
    signal,
    seconds: 5,
    load: () => Promise.all([get("/v1/agents"), get("/v1/troubles")]),
    render: ([{ items }, troubles]) => h("section.card.agents", items.map((agent) => agentRow(agent, troubles.items, agents.refresh))),
  });
  const agentChoice = panel({
    signal,
    load: () => get("/v1/agents"),
    render: ({ items }) => items.length > 1 && select([["", t("Any agent")], ...items.map(({ name }) => [name, name])], filters.agent, { "aria-label": t("Agent"), onchange: ({ target }) => choose({ agent: target.value }) }),
  });
  const periods = segmented(t("Period"), PERIODS, days, (chosen) => choose({ days: chosen }));
  return h("div.page", pageHeader(t("Overview"), t("How the agent is doing, and what it costs."), agentChoice, periods), agents, report);
}

function agentRow(agent, troubles, refresh) {
  const { name, paused } = agent;
  const hindrance = !paused && agentState(name, troubles);
  const isCapped = troubles.some(({ kind, agents }) => kind === "cap_reached" && agents.includes(name));
  const share = Number(agent.daily_spend_cap_usd) ? agent.spent_today_usd / agent.daily_spend_cap_usd : 1;
  const set = (verb, done) => post(path`/v1/agents/${name}/${verb}`).then(() => toast(done)).finally(refresh);
  const pause = () => ask(
    { title: t("Pause {name}?", { name }), content: h("p", t("It stops at once. Everyone who writes waits for a person until you resume it.")), confirm: t("Pause"), look: "danger" },
    () => set("pause", t("Paused")),
  );
  const onclick = ({ currentTarget }) => busy(currentTarget, paused ? () => set("resume", t("Resumed")) : pause);
  return h("div.agent",
    h("div", h("div.row", h("h2", name), agent.draft_only && badge(t("Drafts only"), "info")), h("p.muted", agent.model ?? t("Quote mode: no language model"))),
    h("div.spend",
      h("div.spread", h("span.muted", t("Spent today")), h("span", t("{spent} of {cap}", { spent: usd(agent.spent_today_usd), cap: usd(agent.daily_spend_cap_usd) }))),
      meter(share, t("Spent today"), isCapped || share >= 1 ? "bad" : share >= SPEND_TO_WORRY_AT ? "warn" : "good"),
    ),
    h("button.switch", { type: "button", role: "switch", "aria-checked": String(!paused), "aria-label": t("{name} answers customers", { name }), onclick },
      hindrance ? badge(hindrance, "bad", "alert") : paused ? t("Paused") : t("Answering"),
    ),
  );
}

function figures({ overview, filters }) {
  const counts = [overview.totals, overview.conversations.totals].flatMap(Object.values);
  if (!counts.some(Number)) {
    return h("div.card", empty("overview", t("No runs in this period"), null, h("a.button", { href: "#/playground" }, t("Start one in the Playground"))));
  }
  const style = filters.days === 1 ? { hour: "numeric" } : { day: "numeric", month: language === "en" ? "short" : "numeric" };
  const labels = overview.periods.map((period) => date(period.starts_at, { ...style, timeZone: overview.timezone }));
  return [conversationFigures(overview.conversations, labels, filters), runFigures(overview, labels, filters)];
}
