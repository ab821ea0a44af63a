// The documents that the agent answers from: adding, reading and trying them.

import { get, path, post } from "../api.js";
import { fill, h } from "../dom.js";
import { number, relative } from "../format.js";
import { t } from "../i18n.js";
import { pagedTable, panel } from "../live.js";
import { searchResult } from "../trace.js";
import { badge, button, card, empty, form, pageHeader, searchBox, select } from "../ui.js";
import { collectionNames, editDocument, showDocument } from "./documents.js";
import { gateCard } from "./gate.js";
import { sites } from "./sites.js";
import { uploads } from "./uploads.js";

export function knowledgePage({ signal, id }) {
  return panel({
    signal,
    load: collectionNames,
    render: (names) => names.length
      ? collectionPage(signal, names.includes(id) ? id : names[0], names)
      : empty("knowledge", t("No agent uses documents"), t("Give an agent a collection in balie.yaml.")),
  });
}

function collectionPage(signal, name, names) {
  const url = path`/v1/knowledge/${name}`;
  let words = "";
  const refresh = () => Promise.all([table.refresh(), gate.refresh()]);
  const table = pagedTable({
    signal,
    seconds: 20,
    loadPage: (cursor) => get(`${url}/documents`, { q: words, cursor }).catch(noneIfNew),
    columns: [[t("Document"), "main"], [t("Language")], [t("Chunks"), "figure optional"], [t("Updated"), "figure optional"]],
    cells: (document) => [
      [
        h("button.row-link.clipped", { type: "button", onclick: () => showDocument(url, document, refresh, adding.replace) }, document.title || document.id),
        h("small.muted.clipped", document.id),
      ],
      h("div.row.whole", document.lang && badge(document.lang), document.metadata.audience === "staff" && badge(t("Staff only"), "warn")),
      number(document.chunks),
      relative(document.updated_at),
    ],
    whenEmpty: () => h("div.card", words ? empty("search", t("Nothing found")) : empty("knowledge", t("No documents yet"), t("The agent answers only from what you add here."))),
  });
  const gate = gateCard(signal, name);
  const adding = uploads(signal, url, refresh);
  const websites = sites(signal, url, refresh);
  const onchange = ({ target }) => (location.hash = `#/knowledge/${target.value}`);
  const filter = searchBox(t("Filter by title"), (typed) => {
    words = typed;
    table.restart();
  });
  return h("div.page",
    pageHeader(t("Knowledge"), t("The documents that the agent answers from."),
      names.length > 1 && select(names.map((each) => [each, each]), name, { "aria-label": t("Collection"), onchange }),
      button(t("Add a website"), websites.add),
      button(t("Add a web page"), adding.addUrl),
      button(t("Write a document"), () => editDocument(url, null, refresh), { symbol: "plus" }),
    ),
    h("div.with-side", h("div.stack", adding, websites, filter, table), h("div.stack.around", trySearch(url), gate)),
  );
}

/** A collection does not exist until its first document. */
function noneIfNew(error) {
  if (error.status === 404) return { items: [] };
  throw error;
}

function trySearch(url) {
  const result = h("div", { "aria-live": "polite" });
  const input = h("input", { name: "query", required: true, maxlength: 2000, autocomplete: "off", "aria-label": t("Question"), placeholder: t("Ask as a customer would") });
  const search = async (body) => fill(result, searchResult(await post(`${url}/search`, body)));
  return card(t("Try a search"), h("div.one-line", form(input, t("Search"), search, { look: "plain" })), result);
}
