// Messages as chat bubbles, for the inbox and the playground.

import { path } from "./api.js";
import { h, outsideLink, sync } from "./dom.js";
import { bytes, clockTime, dateTime, dayName } from "./format.js";
import { t, worded } from "./i18n.js";
import { icon } from "./icons.js";
import { kindName } from "./labels.js";
import { formatted } from "./markdown.js";

const DELIVERY = {
  queued: ["clock", t("Sending")],
  sent: ["check", t("Sent")],
  delivered: ["checks", t("Delivered")],
  read: ["checks", t("Read")],
  failed: ["alert", t("Not delivered")],
  cancelled: ["close", t("Not sent")],
};
const EVENTS = {
  taken_over: (name) => t("{name} took over", { name }),
  assigned: (name, assignee) => t("{name} assigned it to {assignee}", { name, assignee }),
  handed_back: (name) => t("{name} handed it back to the bot", { name }),
  resolved: (name) => t("{name} resolved it", { name }),
  returned_idle: (name) => t("Idle with {name}, so back with the bot", { name }),
  queued_again: (name) => t("{name} had not answered, so it is waiting again", { name }),
  holder_revoked: (name) => t("{name} no longer has access, so it is waiting again", { name }),
  undelivered: () => t("A message did not reach the customer"),
};
const NEAR_THE_END = 120;

/** Shows `messages`, given newest first. Follows new ones, unless the reader has scrolled up. */
export function showMessages(scroller, list, messages, render) {
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  const first = list.children[1];
  const rows = messages.toReversed().flatMap((message, index, all) => {
    const day = dayName(message.sent_at);
    return index && dayName(all[index - 1].sent_at) === day ? [message] : [{ id: day, day }, message];
  });
  sync(list, rows, (row) => row.id, (row) => (row.day ? h("div.day", row.day) : render(row)));
  if (fromEnd - scroller.clientHeight < NEAR_THE_END) scroller.scrollTop = scroller.scrollHeight;
  else if (first !== list.children[1]) scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

/** `tools` go in the line below the bubble, and `actions` inside it. */
export function bubble(conversationId, message, { tools, actions } = {}) {
  const time = h("time", { datetime: message.sent_at, title: dateTime(message.sent_at) }, clockTime(message.sent_at));
  if (message.event) return h(`div.event.is-${message.event}`, { "data-id": message.id }, h("span", EVENTS[message.event](message.author_name, message.assignee)), time);
  const label = { note: ["lock", t("Private note")], draft: ["bot", t("Draft, not sent yet")] }[message.status];
  const kind = [message.forwarded && t("Forwarded"), kindName(message.kind) ?? (!message.text && message.kind)].filter(Boolean);
  const delivery = message.status === "queued" && message.error ? ["pause", t("On hold")] : DELIVERY[message.status];
  const isWritten = message.author === "customer" || message.is_markdown === false;
  return h(`article.message.from-${message.author}.is-${message.status}`, { "data-id": message.id },
    h("div.bubble",
      label && h("div.bubble-label", icon(label[0]), label[1]),
      kind.length > 0 && h("div.bubble-label", kind.join(" · ")),
      message.quoted && h("blockquote.quoted", message.quoted),
      message.attachment && attachment(conversationId, message),
      message.text && h("div.text", { dir: "auto" }, isWritten ? message.text : formatted(message.text)),
      message.sources.length > 0 && h("ul.sources", message.sources.map((source) => h("li", icon("file"), sourceLink(source)))),
      message.context && h("blockquote.quoted", t("Only the agent was told: {context}", { context: message.context })),
      message.error && h("p.problem", worded(message)),
      actions && h("div.row.draft-actions", actions),
    ),
    h("footer",
      message.author !== "customer" && h("span", message.author_name ?? t("Bot")),
      time,
      message.edited_at && h("span", t("edited")),
      message.resent && h("span", t("sent twice")),
      delivery && h("span.delivery", icon(delivery[0]), delivery[1]),
      tools,
    ),
  );
}

export function placeOf({ title, section, page }) {
  const place = section?.startsWith(title) ? section : [title, section].filter(Boolean).join(" › ");
  return page ? `${place}, p. ${page}` : place;
}

export function sourceLink(source) {
  return outsideLink(source.url, placeOf(source));
}

function attachment(conversationId, { id, attachment: file }) {
  const url = path`/v1/conversations/${conversationId}/messages/${id}/attachment`;
  const download = h("a.attachment", { href: url, download: true }, icon("download"), h("span", file.filename ?? t("Download")), h("small", bytes(file.size)));
  const onerror = (event) => event.target.closest("a").replaceWith(download);
  if (/^image\/(jpeg|png|webp|gif)/.test(file.media_type)) {
    return h("a", { href: url, target: "_blank" }, h("img", { src: url, alt: t("Photo"), loading: "lazy", onerror }));
  }
  const player = file.media_type.match(/^(audio|video)\//)?.[1];
  // With its metadata loaded, a player shows the length. Not every browser's has a way to save it.
  return [player && h(player, { src: url, controls: true, preload: "metadata", onerror: (event) => event.target.remove() }), download];
}
