// The overview by conversation, and the list behind each of its counts.

import { get, withQuery } from "../api.js";
import { barChart } from "../charts.js";
import { h } from "../dom.js";
import { customerName, dateTime, number, percent, usd } from "../format.js";
import { plural, t } from "../i18n.js";
import { icon } from "../icons.js";
import { pagedTable } from "../live.js";
import { badge, card, empty, pageHeader } from "../ui.js";
import { heading, seriesOf, share, sumOf, tile } from "./parts.js";

const RESULTS = {
  confirmed: [t("Resolved, confirmed"), "good", t("No person was needed, and the customer said that the last answer helped.")],
  assumed: [t("Resolved, assumed"), "info", t("The agent answered alone, and the customer has not come back. They did not say that it helped.")],
  came_back: [t("Came back within a day"), "bad", t("The agent answered alone, but the customer asked something again within 24 hours, on any subject.")],
  handed_off: [t("Handed to a person"), "warn", t("A person was asked for, had to approve something, or stepped in.")],
  unanswered: [t("Ended without an answer"), "neutral", t("The customer did not reply to the agent’s question for a day, the run was cancelled, or its reply has not left.")],
  no_question: [t("Nothing was asked"), "neutral", t("Only small talk, or something off topic.")],
  under_way: [t("Still going on"), "neutral", t("With the agent, and not yet silent for long enough to tell.")],
};
const CAUSES = {
  asked_for_person: t("The customer asked for a person"),
  no_answer: t("The help pages had no answer"),
  unhelpful: t("The customer said that it did not help"),
  escalated: t("A topic that always goes to a person"),
  agent_decided: t("The agent judged that it needs a person"),
  failed_checks: t("The agent had no reply that passed its checks"),
  unreadable: t("A file, or messages that the agent cannot use"),
  approval: t("An action needed approval"),
  action: t("An action did not go through"),
  draft: t("A draft had to be sent"),
  taken_over: t("A colleague stepped in"),
  paused: t("The agent was paused, or the number is not listed"),
  outage: t("An outage or a spending limit"),
  failed: t("A run failed"),
  undelivered: t("A reply was not delivered"),
  other: t("Another reason"),
};
const RESOLVED = ["confirmed", "assumed"];
const DECIDED = [...RESOLVED, "came_back", "handed_off", "unanswered"];
const SERIES = [
  [t("Confirmed"), "good", ["confirmed"]],
  [t("Assumed"), "info", ["assumed"]],
  [t("Came back"), "bad", ["came_back"]],
  [t("To a person"), "warn", ["handed_off"]],
  [t("The rest"), "neutral", ["unanswered", "no_question", "under_way"]],
];
const NONE = "–";

function wait(seconds) {
  if (seconds === null) return NONE;
  const [unit, size] = seconds < 60 ? ["second", 1] : seconds < 2 * 3600 ? ["minute", 60] : ["hour", 3600];
  return number(seconds / size, { style: "unit", unit, maximumFractionDigits: unit === "hour" ? 1 : 0 });
}

export function conversationFigures({ totals, periods, handoffs, first_reply: reply, cost_per_resolved_usd: cost }, labels, filters) {
  const [all, resolved, decided] = [Object.keys(RESULTS), RESOLVED, DECIDED].map((names) => sumOf(totals, names));
  const list = (wanted) => withQuery("#/overview/conversations", { ...wanted, ...filters });
  return h("section.part.by-conversation",
    heading(plural(all, "{count} conversation", "{count} conversations"), t("A conversation begins when a customer writes, and ends after an hour of silence. It stays open for a day if the agent asked something, and for as long as it is with your team. A late “thanks” starts no new one.")),
    h("div.tiles.three",
      tile({
        label: t("Resolved without a person"),
        value: decided ? percent(resolved / decided) : NONE,
        note: t("{confirmed} confirmed and {assumed} assumed, of {decided}", { confirmed: totals.confirmed, assumed: totals.assumed, decided }),
        definition: t("Of all conversations but those in which nothing was asked and those still going on."),
        href: list({ result: RESOLVED.join() }),
      }),
      tile({
        label: t("Time to a person’s first reply"),
        value: wait(reply.median_seconds),
        note: [reply.replied && t("9 in 10 within {time}", { time: wait(reply.p90_seconds) }), t("{replied} replied to, {waiting} still waiting", { replied: reply.replied, waiting: reply.waiting })].filter(Boolean).join(" · "),
        definition: t("The median, from the handoff to a colleague’s first message. Closing hours count too."),
      }),
      tile({
        label: t("Cost for each resolved one"),
        value: cost === null ? NONE : usd(cost),
        definition: t("What the models cost in all conversations that are not still going on, divided by the resolved ones. WhatsApp’s fees and your team’s time are not in it."),
      }),
    ),
    h("div.halves",
      card(t("What came of them"), Object.entries(RESULTS).map(([result, [label, tone, definition]]) =>
        share({ label, tone, definition, count: totals[result], of: all, href: list({ result }) }),
      )),
      h("div.part",
        card(t("Conversations"), barChart({ title: t("Conversations"), labels, series: seriesOf(periods, SERIES), format: number })),
        card(t("Why a person was needed"), handoffs.length
          ? handoffs.map(({ cause, conversations: count }) => share({ label: CAUSES[cause], count, of: totals.handed_off, tone: "warn", href: list({ cause }) }))
          : h("p.muted", t("Nobody was needed."))),
      ),
    ),
  );
}

export function conversationList({ signal, query, filters, period }) {
  const results = (query.get("result") ?? "").split(",").filter((result) => Object.hasOwn(RESULTS, result));
  const cause = Object.hasOwn(CAUSES, query.get("cause")) ? query.get("cause") : null;
  const title = CAUSES[cause] ?? (results.map((result) => RESULTS[result][0]).join(" · ") || t("Conversations"));
  const address = (cursor) => [withQuery("/v1/overview/conversations", { ...filters, cause, cursor }), ...results].join("&result=");
  return h("div.page",
    h("a.crumb", { href: withQuery("#/overview", filters) }, icon("back"), t("Overview")),
    pageHeader(title, [period, filters.agent].filter(Boolean).join(" · ")),
    pagedTable({
      signal,
      seconds: 20,
      loadPage: (cursor) => get(address(cursor)),
      key: (each) => `${each.conversation_id} ${each.started_at}`,
      columns: [[t("Message"), "main"], [t("Result")], [t("First reply"), "figure optional"], [t("Cost"), "figure optional"], [t("Started"), "figure optional"]],
      cells: (each) => [
        [
          h("a.row-link.clipped", { href: `#/inbox/${each.conversation_id}` }, each.question || t("Open the conversation")),
          h("small.muted.clipped", [customerName(each.customer), CAUSES[each.cause]].filter(Boolean).join(" · ")),
        ],
        badge(...RESULTS[each.result].slice(0, 2)), wait(each.first_reply_seconds), usd(each.cost_usd), dateTime(each.started_at),
      ],
      whenEmpty: () => empty("search", t("None in this period")),
    }),
  );
}
