// One document: its chunks and wordings, and writing, changing, replacing or deleting it.

import { get, post, send, withQuery } from "../api.js";
import { fill, h, outsideLink, randomKey } from "../dom.js";
import { plural, t } from "../i18n.js";
import { pagedList } from "../live.js";
import { withTables } from "../markdown.js";
import { ask, badge, button, dialog, empty, field, notice, toast } from "../ui.js";

/** Those that agents search, including any that holds nothing yet. */
export async function collectionNames() {
  const { items } = await get("/v1/agents");
  return [...new Set(items.map((agent) => agent.collection).filter(Boolean))];
}

/** `replace` is given the document, and the file that is to take its place. */
export function showDocument(url, info, onChange, replace) {
  const { id, title, url: address, source } = info;
  const isFromTheWeb = /^https?:\/\//i.test(source ?? "");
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
  const picker = h("input", { type: "file", hidden: true, onchange: () => replace(info, picker.files[0]) && element.close() });
  const element = dialog(title || id, h("div.stack",
    h("div.spread.wraps",
      h("small.muted", outsideLink(address, id)),
      h("div.row",
        !source && button(t("Edit"), async () => editDocument(url, await get(own), changed)),
        !isFromTheWeb && [button(source && source !== id ? t("Replace {id}", { id: source }) : t("Replace"), () => picker.click()), picker],
        button(t("Wordings"), async () => editWordings(url, await get(own))),
        button(t("Delete"), remove),
      ),
    ),
    source && notice("plain", "file", isFromTheWeb ? t("Read from {source}. To change it, change that page.", { source }) : t("Read from {source}. To change it, replace it with a new file.", { source })),
    chunks,
  ), "wide");
  element.addEventListener("close", () => closing.abort());
}

function chunkView({ section, page, tokens, text, staff_only: staffOnly }) {
  return h("article.chunk",
    h("div.spread", h("strong", section ?? ""), h("small.muted.row.whole", staffOnly && badge(t("Staff only"), "warn"), page && `p. ${page} · `, plural(tokens, "{count} token", "{count} tokens"))),
    h("div.text", { dir: "auto" }, withTables(text)),
  );
}

/** Only the difference is sent, so what a colleague has added in the meantime stays. */
function editWordings(url, { id, wordings }) {
  const content = field(t("Ways in which customers ask for this"), h("textarea", { name: "lines", rows: 10, autofocus: true }, wordings.join("\n")),
    t("One on each line. They help the search to find this document, and customers never see them."));
  ask({ title: t("Wordings"), content, confirm: t("Save"), size: "wide" }, async ({ lines }) => {
    const typed = lines.split("\n").map((line) => line.trim()).filter(Boolean);
    await post(`${url}/wordings/remove`, { document_id: id, texts: wordings.filter((text) => !typed.includes(text)) });
    await post(`${url}/wordings`, { document_id: id, wordings: typed.filter((text) => !wordings.includes(text)).map((text) => ({ text })) });
    toast(t("Saved, and searchable"));
  });
}

/** `document` is null for a new one. */
export function editDocument(url, document, onChange) {
  const own = withQuery(`${url}/document`, { id: document?.id ?? `written/${randomKey().split("-")[0]}` });
  const theirs = h("div.contents", { role: "alert" });
  const content = [
    field(t("Title"), h("input", { name: "title", required: true, maxlength: 300, value: document?.title, autofocus: true })),
    field(t("Text"), h("textarea", { name: "text", required: true, rows: 12 }, document?.text), t("Customers may be sent this word for word. Markdown works.")),
    theirs,
  ];
  let seen = document;

  async function showTheirs() {
    const now = await get(own).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    seen = now ?? { ...seen, version: 0 };
    fill(theirs, now && h("article.chunk", h("strong", now.title), h("p.text", { dir: "auto" }, now.text)));
    return now
      ? t("Not saved: someone else changed this while you were editing. Their version is above. Take over what should stay, then save again.")
      : t("Not saved: someone else deleted this while you were editing. Save again to bring it back.");
  }

  ask({ title: document ? t("Edit") : t("Write a document"), content, confirm: t("Save"), size: "wide" }, async (values) => {
    try {
      await send("PUT", own, { ...values, lang: seen?.lang, url: seen?.url, metadata: seen?.metadata, if_version: seen?.version ?? 0 });
    } catch (error) {
      throw error.status === 409 ? new Error(await showTheirs()) : error;
    }
    await onChange();
    toast(t("Saved, and searchable"));
  });
}
