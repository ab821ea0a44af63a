// The team's saved replies: finding one to insert, and adding, changing and deleting them.

import { get, path, post, send, session } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { ask, button, dialog, empty, field, iconButton } from "../ui.js";

const ALL = "/v1/saved-replies";
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const firstName = (name) => name?.match(/\p{L}[\p{L}\p{M}'’-]*/u)?.[0] ?? "";

/** With no name to give, "Olá, {customer}!" becomes "Olá!". */
function filledIn(text, customer) {
  const names = { customer: firstName(customer.name), me: firstName(session.member.name) };
  const fillIn = (_, start, which, end, before, inner) => (which ? names[which] && names[which] + end : names[inner] && before + names[inner]);
  return text.replace(/(^)\{(customer|me)\}(,? ?)|(,? ?)\{(customer|me)\}/gm, fillIn);
}

/** `typed` is what the composer holds, which a new saved reply starts from. */
export async function pickSavedReply(customer, typed, insert) {
  let { items } = await get(ALL);
  const list = h("div.saved-replies");
  const label = t("Search saved replies");
  const search = h("input", { type: "search", placeholder: label, "aria-label": label, autofocus: true, oninput: show });
  const add = button(t("New saved reply"), () => edit({ title: "", text: typed }, reload), { symbol: "plus" });
  const element = dialog(t("Saved replies"), h("div.stack", { onkeydown }, h("div.search", icon("search"), search), list, h("div.form-actions", add)));

  async function reload() {
    ({ items } = await get(ALL));
    show();
  }

  function show() {
    const words = folded(search.value).split(/\s+/);
    const has = (text) => words.every((word) => folded(text).includes(word));
    const found = items.filter((reply) => has(`${reply.title} ${reply.text}`)).sort((a, b) => has(b.title) - has(a.title));
    if (!items.length) fill(list, empty("bookmark", t("No saved replies yet"), t("Keep what your team often writes, and insert it with two keys.")));
    else fill(list, found.length ? found.map(row) : empty("search", t("Nothing found")));
  }

  function row(reply) {
    const text = filledIn(reply.text, customer);
    const onclick = () => {
      element.close();
      insert(text);
    };
    return h("div.spread",
      h("button.saved-reply", { type: "button", onclick }, h("strong.clipped", reply.title), h("span.clipped.muted", text)),
      iconButton("pencil", t("Edit {title}", { title: reply.title }), () => edit(reply, reload)),
    );
  }

  function onkeydown(event) {
    const choices = [search, ...list.querySelectorAll(".saved-reply")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) choices[choices.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === search) choices[1]?.click();
    else return;
    event.preventDefault();
  }

  show();
}

function edit({ id, title, text }, onDone) {
  const url = path`/v1/saved-replies/${id}`;
  const content = [
    field(t("Title"), h("input", { name: "title", value: title, required: true, pattern: ".*\\S.*", maxlength: 80, autofocus: true })),
    field(t("Text"), h("textarea", { name: "text", rows: 6, required: true, maxlength: 4000, dir: "auto" }, text), t("{customer} becomes the customer’s first name, and {me} yours.", { customer: "{customer}", me: "{me}" })),
  ];
  const remove = () => ask({ title: t("Delete “{title}” for the whole team?", { title }), confirm: t("Delete"), look: "danger" }, async () => {
    await send("DELETE", url);
    element.close();
    await onDone();
  });
  const extra = id && button(t("Delete"), remove, { look: "quiet" });
  const element = ask({ title: id ? title : t("New saved reply"), content, confirm: t("Save"), extra }, (values) => (id ? send("PUT", url, values) : post(ALL, values)).then(onDone));
}
