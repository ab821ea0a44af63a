// Closing a gap: with a new answer, or with one that the documents already have.

import { get, path, post } from "../api.js";
import { fill, h } from "../dom.js";
import { usd } from "../format.js";
import { plural, t } from "../i18n.js";
import { ask, button, field, notice, searchBox, toast } from "../ui.js";

const CANDIDATES = 6;
const distinct = (gap) => [...new Set(gap.questions.map((question) => question.text))];

/** Grouping by meaning makes mistakes, so staff can leave a question open. */
export function wordings(gap) {
  return h("fieldset.choices",
    h("legend", t("Questions that this closes")),
    distinct(gap).map((text, index) => h("label", h("input", { type: "checkbox", name: "wording", value: index, checked: true }), h("span.text", { dir: "auto" }, text))),
    h("small.muted", t("Untick any that asks something else, or that only makes sense in its own conversation.")),
  );
}

export function ticked(gap, data) {
  const texts = distinct(gap);
  const chosen = data.getAll("wording").map((index) => texts[index]);
  if (!chosen.length) throw new Error(t("Tick at least one question."));
  return gap.questions.filter((question) => chosen.includes(question.text)).map((question) => question.run_id);
}

function tell({ still_open: open }) {
  if (open.length) toast(plural(open.length, "Saved, but {count} question still does not find it, and stays on the list.", "Saved, but {count} questions still do not find it, and stay on the list."), "bad");
  else toast(t("Saved. Each ticked question was tried, and now finds this answer."));
}

export function writeAnswer(gap, refresh) {
  const answer = h("textarea", { name: "text", required: true, rows: 6, maxlength: 50000 });
  const origin = h("div.stack", { "aria-live": "polite" }, gap.can_draft && h("div.row", button(t("Draft it from staff replies"), draft, { symbol: "bot" })));
  const content = [
    wordings(gap),
    // Never filled in from a question, which may hold a name or a phone number.
    field(t("Title"), h("input", { name: "title", required: true, maxlength: 300, autocomplete: "off", autofocus: true }), t("The subject in a few words, such as “Gift wrapping”. Customers see it.")),
    field(t("Answer"), answer, t("Use whole sentences: customers may be sent this word for word.")),
    origin,
  ];

  async function draft() {
    try {
      const made = await post("/v1/gaps/draft", { agent: gap.agent, run_ids: ticked(gap, new FormData(answer.form)) });
      answer.value = [answer.value.trim(), made.text].filter(Boolean).join("\n\n");
      fill(origin,
        notice("warn", "bot", t("A model wrote this draft, for {cost}. Check that it is true for every customer and names nobody.", { cost: usd(made.cost_usd) })),
        h("details", h("summary", t("What staff replied")), h("ul.asked", made.based_on.flatMap((each) => each.replies).map((reply) => h("li.text", { dir: "auto" }, reply)))),
      );
    } catch (error) {
      fill(origin, origin.firstChild, h("p.problem", error.message));
    }
  }

  ask({ title: t("Write the answer"), content, confirm: t("Add to the documents"), size: "wide" }, async ({ title, text }, data) => {
    tell(await post("/v1/gaps/answer", { agent: gap.agent, run_ids: ticked(gap, data), title, text }).finally(refresh));
  });
}

export async function attachAnswer(gap, refresh) {
  const { collection } = (await get("/v1/agents")).items.find((agent) => agent.name === gap.agent) ?? {};
  const choices = h("div.contents");
  let passages = [];
  async function find(words) {
    const body = { query: words || gap.question.slice(0, 2000), top_k: CANDIDATES };
    const found = await post(path`/v1/knowledge/${collection}/search`, body).catch((error) => (error.status === 404 ? { passages: [] } : Promise.reject(error)));
    passages = found.passages;
    fill(choices, passages.length ? passages.map(passageChoice) : h("p.muted", t("Nothing found")));
  }
  await find();
  const content = [wordings(gap), h("fieldset.choices", h("legend", t("Which passage answers them?")), searchBox(t("Search in other words"), find), choices)];
  ask({ title: t("Use an existing answer"), content, confirm: t("Use this answer"), size: "wide" }, async ({ passage }, data) => {
    if (!passages[passage]) throw new Error(t("Choose a passage."));
    const { document_id: id, section } = passages[passage];
    tell(await post("/v1/gaps/attach", { agent: gap.agent, run_ids: ticked(gap, data), document_id: id, section }).finally(refresh));
  });
}

function passageChoice({ title, section, excerpt, text }, index) {
  return h("label.passage-choice",
    h("input", { type: "radio", name: "passage", value: index, required: true }),
    h("span", h("strong.text", [...new Set([title, ...(section?.split(" > ") ?? [])])].join(" › ")), h("small.muted.text", { dir: "auto" }, excerpt || text)),
  );
}
