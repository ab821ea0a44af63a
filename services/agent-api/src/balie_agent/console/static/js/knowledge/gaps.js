// Questions that the documents did not answer, and writing the answer.

import { get, path, post } from "../api.js";
import { h } from "../dom.js";
import { number, relative } from "../format.js";
import { plural, t } from "../i18n.js";
import { pagedList } from "../live.js";
import { ask, badge, button, empty, field, pageHeader, segmented, toast } from "../ui.js";
import { goldenList } from "./golden.js";

export function gapsPage({ signal, id = "" }) {
  const views = segmented(t("Show"), [["", t("Unanswered")], ["golden", t("Golden set")]], id, (view) => (location.hash = `#/gaps/${view}`));
  const header = pageHeader(t("Gaps"), t("What customers asked in the last 30 days and your documents did not answer."), views);
  return h("div.page.narrow", header, id === "golden" ? goldenList(signal) : gapList(signal));
}

function gapList(signal) {
  const list = pagedList({
    signal,
    seconds: 30,
    into: h("div.card.gaps"),
    key: (gap) => gap.questions.at(-1).run_id,
    loadPage: () => get("/v1/gaps"),
    render: (gap) => gapRow(gap, list.refresh),
    whenEmpty: () => h("div.card", empty("check", t("No gaps"), t("When the agent has to say “I don’t know”, the question appears here."))),
  });
  return list;
}

function gapRow(gap, refresh) {
  const { question, count, customers, questions } = gap;
  const dismiss = () => ask(
    { title: t("Dismiss this gap?"), content: [h("p", t("It comes back if someone asks again.")), wordings(gap)], confirm: t("Dismiss") },
    (_, data) => post("/v1/gaps/dismiss", { run_ids: ticked(gap, data) }).then(refresh),
  );
  return h("article.gap",
    h("span.tally", { title: plural(count, "Asked {count} time", "Asked {count} times") }, number(count)),
    h("div",
      h("h2.text", { dir: "auto" }, question),
      h("details",
        h("summary", plural(customers, "{count} customer", "{count} customers"), " · ", relative(questions[0].asked_at), " · ", gap.agent),
        h("ul.asked", questions.map((each) => h("li.spread", h("a.clipped", { href: `#/inbox/${each.conversation_id}` }, each.text), h("small.muted.row.whole", badge(each.lang), relative(each.asked_at))))),
      ),
    ),
    h("div.row.whole", button(t("Dismiss"), dismiss, { look: "quiet" }), button(t("Write the answer"), () => answer(gap, refresh))),
  );
}

const distinct = (gap) => [...new Set(gap.questions.map((question) => question.text))];

/** Grouping by meaning makes mistakes, so staff can leave a question open. */
function wordings(gap) {
  const texts = distinct(gap);
  return h("fieldset.choices", { hidden: texts.length < 2 },
    h("legend", t("Questions that this closes")),
    texts.map((text, index) => h("label", h("input", { type: "checkbox", name: "wording", value: index, checked: true }), h("span.clipped", text))),
  );
}

function ticked(gap, data) {
  const texts = distinct(gap);
  const chosen = data.getAll("wording").map((index) => texts[index]);
  if (!chosen.length) throw new Error(t("Tick at least one question."));
  return gap.questions.filter((question) => chosen.includes(question.text)).map((question) => question.run_id);
}

function answer(gap, refresh) {
  const content = [
    field(t("Title"), h("input", { name: "title", required: true, maxlength: 300, value: gap.question.replace(/\s+/g, " ").slice(0, 300) }), t("Other customers will see it, so take out names and order numbers.")),
    field(t("Answer"), h("textarea", { name: "text", required: true, rows: 6, maxlength: 50000, autofocus: true }), t("Use whole sentences: customers may be sent this word for word.")),
    wordings(gap),
  ];
  ask({ title: t("Write the answer"), content, confirm: t("Add to the documents"), size: "wide" }, async ({ title, text }, data) => {
    const { collection } = await post("/v1/gaps/answer", { agent: gap.agent, run_ids: ticked(gap, data), title, text });
    refresh();
    const found = await post(path`/v1/knowledge/${collection}/search`, { query: gap.question }).catch(() => null);
    if (found && !found.answerable) toast(t("Added, but the question does not clear the gate yet. Edit the document under Knowledge, with the words that customers use."), "bad");
    else toast(t("Added. The agent can use it from now on."));
  });
}
