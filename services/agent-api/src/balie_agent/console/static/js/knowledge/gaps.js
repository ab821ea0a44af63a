// Questions that the documents did not answer.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { number, relative } from "../format.js";
import { plural, t } from "../i18n.js";
import { pagedList } from "../live.js";
import { ask, badge, button, empty, pageHeader, segmented } from "../ui.js";
import { attachAnswer, ticked, wordings, writeAnswer } from "./answers.js";
import { goldenList } from "./golden.js";

export function gapsPage({ signal, id = "" }) {
  const views = segmented(t("Show"), [["", t("Unanswered")], ["golden", t("Golden set")]], id, (view) => (location.hash = `#/gaps/${view}`));
  const header = pageHeader(t("Gaps"), t("What customers asked in the last 30 days and your documents did not answer."), views);
  return h("div.page.narrow", header, id === "golden" ? goldenList(signal) : gapList(signal));
}

function gapList(signal) {
  let gaps = [];
  const others = (gap) => gaps.filter((each) => each.agent === gap.agent && each.questions[0].run_id !== gap.questions[0].run_id);
  const list = pagedList({
    signal,
    seconds: 30,
    into: h("div.card.gaps"),
    key: (gap) => gap.questions.at(-1).run_id,
    loadPage: () => get("/v1/gaps"),
    render: (gap) => gapRow(gap, () => others(gap), list.refresh),
    onShow: (items) => (gaps = items),
    whenEmpty: () => h("div.card", empty("check", t("No gaps"), t("When the agent has to say “I don’t know”, the question appears here."))),
  });
  return list;
}

function gapRow(gap, others, refresh) {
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
    h("div.row",
      button(t("Dismiss"), dismiss, { look: "quiet" }),
      button(t("Merge"), () => merge(gap, others(), refresh), { look: "quiet", class: "merge" }),
      button(t("Use an existing answer"), () => attachAnswer(gap, refresh)),
      button(t("Write the answer"), () => writeAnswer(gap, refresh)),
    ),
  );
}

function merge(gap, others, refresh) {
  const content = h("fieldset.choices",
    h("legend", t("Which of these ask the same?")),
    others.map((other, index) => h("label", h("input", { type: "checkbox", name: "other", value: index }), h("span.text", { dir: "auto" }, other.question))),
  );
  ask({ title: t("Merge gaps"), content: [h("p.text", { dir: "auto" }, h("strong", gap.question)), content], confirm: t("Merge"), size: "wide" }, (_, data) => {
    const chosen = data.getAll("other").map((index) => others[index]);
    if (!chosen.length) throw new Error(t("Tick at least one question."));
    return post("/v1/gaps/merge", { run_ids: [gap, ...chosen].flatMap((each) => each.questions.map((question) => question.run_id)) }).then(refresh);
  });
}
