// The golden set: customers' questions, labelled with the documents that answer them.

import { get, path, post, send, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { pagedTable, panel } from "../live.js";
import { ask, badge, button, empty, field, iconButton, searchBox, toast } from "../ui.js";
import { collectionNames } from "./documents.js";

const CANDIDATES = 8;

export async function markGolden({ id, text, mark }, agentName, onChange) {
  const url = path`/v1/golden/${id}`;
  const { collection } = (await get("/v1/agents")).items.find((agent) => agent.name === agentName) ?? {};
  const knowledge = path`/v1/knowledge/${collection}`;
  const choices = h("div.contents");
  const ticked = () => [...choices.querySelectorAll("input:checked")].map((input) => input.value);
  const titles = new Map();

  /** What is ticked stays on show when other documents are offered. */
  function offer(documents, chosen = ticked()) {
    documents.forEach(([document, title]) => titles.set(document, title));
    const ids = new Set([...chosen, ...documents.map(([document]) => document)]);
    fill(choices, [...ids].map((value) => h("label", h("input", { type: "checkbox", value, checked: chosen.includes(value) }), h("span.clipped", titles.get(value), " ", h("small.muted", value)))));
  }

  // The right document may be one that the search misses, which is what the set should catch.
  const findByTitle = async (q) => offer((await get(`${knowledge}/documents`, { q, limit: CANDIDATES })).items.map((each) => [each.id, each.title]));
  const found = collection && (await post(`${knowledge}/search`, { query: text.slice(0, 2000), top_k: CANDIDATES }).catch(() => null));
  offer(found?.passages.map((passage) => [passage.document_id, passage.title]) ?? [], mark?.document_ids ?? []);

  const documents = h("fieldset.choices", { hidden: !mark?.answerable }, h("legend", t("Which documents answer it?")), found && searchBox(t("Find another by title"), findByTitle), choices);
  const option = (value, label) => h("label",
    h("input", { type: "radio", name: "answerable", value: String(value), required: true, checked: mark?.answerable === value, onchange: () => (documents.hidden = !value) }), label,
  );
  const content = [
    field(t("Question"), h("textarea", { name: "question", rows: 2, required: true, maxlength: 8000 }, mark?.question ?? text), t("Keep their wording, but take out personal details.")),
    h("fieldset.choices", h("legend", t("Do the documents answer it?")), option(true, t("Yes")), option(false, t("No, the agent should hand it off"))),
    documents,
  ];
  const extra = mark && button(t("Remove"), () => send("DELETE", url).then(onChange).then(() => element.close()), { look: "quiet" });
  const element = ask({ title: t("Mark for the golden set"), content, confirm: t("Save"), extra }, async (values) => {
    const answerable = values.answerable === "true";
    await send("PUT", url, { question: values.question, answerable, document_ids: answerable ? ticked() : [], answers: (answerable && mark?.answers) || [] });
    await onChange();
    toast(t("Saved to the golden set"));
  });
}

export function goldenList(signal) {
  const table = pagedTable({
    signal,
    key: (mark) => mark.message_id,
    loadPage: (cursor) => get("/v1/golden", { cursor }),
    columns: [[t("Question"), "main"], [t("Label")], [t("Marked by"), "optional"], [h("span.for-screen-readers", t("Actions")), "figure"]],
    cells: (mark) => [
      [h("a.clipped", { href: `#/inbox/${mark.conversation_id}` }, mark.question), h("small.muted.clipped", mark.document_ids.join(", "))],
      mark.answerable ? badge(t("Answerable"), "good") : badge(t("Unanswerable"), "warn"),
      mark.marked_by,
      iconButton("close", t("Remove"), () => send("DELETE", path`/v1/golden/${mark.message_id}`).then(table.refresh)),
    ],
    whenEmpty: () => h("div.card", empty("star", t("No questions marked yet"), t("Use the star under a customer’s message in the Inbox."))),
  });
  const downloads = panel({
    signal,
    load: collectionNames,
    render: (names) => names.map((collection) =>
      h("a.button", { href: withQuery("/v1/golden/export", { collection }), download: true }, icon("download"), t("Download"), names.length > 1 && ` ${collection}`)),
  });
  return [h("div.spread.wraps", h("p.muted", t("Real questions with the right outcome, to measure the search and calibrate its gate.")), h("div.row", downloads)), table];
}
