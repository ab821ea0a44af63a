// Runs: a list to filter.

import { get, withQuery } from "../api.js";
import { h } from "../dom.js";
import { dateTime, number, relative, usd } from "../format.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { FAILURES, RUN_RESULTS, runBadge } from "../labels.js";
import { pagedTable, panel } from "../live.js";
import { plain } from "../markdown.js";
import { empty, pageHeader, select } from "../ui.js";
import { runPage, whyItStopped } from "./run.js";

export function runsPage(context) {
  return context.id ? runPage(context) : runList(context);
}

async function withQuestions(page) {
  if (!page.items.length) return page;
  const { items } = await get(`/v1/run-inputs?${new URLSearchParams(page.items.map((run) => ["run_id", run.id]))}`);
  const question = (run) => items.filter((message) => message.run_id === run.id).map((message) => message.text).join(" ").trim();
  return { ...page, items: page.items.map((run) => ({ ...run, question: question(run) })) };
}

function runList({ signal, query }) {
  const filters = Object.fromEntries(query);
  const table = pagedTable({
    signal,
    seconds: 4,
    loadPage: (cursor) => get("/v1/runs", { ...filters, cursor }).then(withQuestions),
    columns: [[t("Message"), "main"], [t("Result")], [t("Agent"), "optional"], [t("Turns"), "figure optional"], [t("Tokens"), "figure optional"], [t("Cost"), "figure optional"], [t("Started"), "figure optional"]],
    cells: (run) => [
      [
        h("a.row-link.clipped", { href: `#/runs/${run.id}` }, run.question || t("Run")),
        h("small.muted.clipped", whyItStopped(run) ?? plain(run.final_answer?.split("\n\n").at(-1) ?? t("No reply"))),
      ],
      runBadge(run), run.agent, number(run.turns_used), number(run.tokens_used), usd(run.cost_usd), relative(run.created_at),
    ],
    whenEmpty: () => Object.values(filters).some(Boolean)
      ? empty("search", t("No run matches these filters"))
      : empty("runs", t("No runs yet"), t("Each reply by the agent is a run."), h("a.button", { href: "#/playground" }, t("Start one in the Playground"))),
  });

  function filter(name, label, any, options) {
    const onchange = ({ target }) => {
      filters[name] = target.value;
      history.replaceState(null, "", withQuery("#/runs", filters));
      table.restart();
    };
    const linked = filters[name] && !options.some(([value]) => value === filters[name]) ? [[filters[name], filters[name]]] : [];
    return select([["", any], ...options, ...linked], filters[name], { "aria-label": label, onchange });
  }

  return h("div.page",
    pageHeader(t("Runs"), t("Everything the agent did, and what it cost.")),
    h("div.row.filters",
      filter("result", t("Result"), t("Any result"), Object.entries(RUN_RESULTS).map(([code, [label]]) => [code, label])),
      filter("failure_reason", t("Failure reason"), t("Any failure reason"), Object.entries(FAILURES)),
      panel({ signal, load: () => get("/v1/agents"), render: ({ items }) => filter("agent", t("Agent"), t("Any agent"), items.map(({ name }) => [name, name])) }),
      filters.since && h("a.button", { href: "#/runs" }, t("Since {time}", { time: dateTime(filters.since) }), icon("close")),
      filters.conversation_id && h("a.button", { href: "#/runs" }, t("One conversation"), icon("close")),
    ),
    table,
  );
}
