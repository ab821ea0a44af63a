// One document: its chunks, and writing, changing or deleting it.

import { get, send, withQuery } from "../api.js";
import { h, outsideLink, randomKey } from "../dom.js";
import { plural, t } from "../i18n.js";
import { pagedList } from "../live.js";
import { ask, badge, button, dialog, empty, field, notice, toast } from "../ui.js";

/** Those that agents search, including any that holds nothing yet. */
export async function collectionNames() {
  const { items } = await get("/v1/agents");
  return [...new Set(items.map((agent) => agent.collection).filter(Boolean))];
}

export function showDocument(url, { id, title, url: address, source }, onChange) {
  const own = withQuery(`${url}/document`, { id });
  const closing = new AbortController();
  const changed = () => {
    element.close();
    return onChange();
  };
  const remove = () => ask(
    { title: t("Delete this document?"), content: h("p", t("The agent stops using “{title}” at once. This cannot be undone.", { title: title || id })), confirm: t("Delete"), look: "danger" },
    () => send("DELETE", own).then(changed).then(() => toast(t("Deleted"))),
  );
  const chunks = pagedList({
    signal: closing.signal,
    into: h("div.stack"),
    loadPage: (cursor) => get(`${url}/chunks`, { id, cursor }),
    render: chunkView,
    whenEmpty: () => empty("file", t("It has no text")),
  });
  const element = dialog(title || id, h("div.stack",
    h("div.spread.wraps",
      h("small.muted", outsideLink(address, id)),
      h("div.row", !source && button(t("Edit"), async () => editDocument(url, await get(own), changed)), button(t("Delete"), remove)),
    ),
    source && notice("plain", "file", t("Read from {source}. To change it, add that again.", { source })),
    chunks,
  ), "wide");
  element.addEventListener("close", () => closing.abort());
}

function chunkView({ section, page, tokens, text, staff_only: staffOnly }) {
  return h("article.chunk",
    h("div.spread", h("strong", section ?? ""), h("small.muted.row.whole", staffOnly && badge(t("Staff only"), "warn"), page && `p. ${page} · `, plural(tokens, "{count} token", "{count} tokens"))),
    h("p.text", { dir: "auto" }, text),
  );
}

/** `document` is null for a new one. */
export function editDocument(url, document, onChange) {
  const id = document?.id ?? `written/${randomKey().split("-")[0]}`;
  const content = [
    field(t("Title"), h("input", { name: "title", required: true, maxlength: 300, value: document?.title, autofocus: true })),
    field(t("Text"), h("textarea", { name: "text", required: true, rows: 12 }, document?.text), t("Customers may be sent this word for word. Markdown works.")),
  ];
  ask({ title: document ? t("Edit") : t("Write a document"), content, confirm: t("Save"), size: "wide" }, async (values) => {
    await send("PUT", withQuery(`${url}/document`, { id }), { ...values, lang: document?.lang, url: document?.url, metadata: document?.metadata });
    await onChange();
    toast(t("Saved, and searchable"));
  });
}
