// One conversation: who has it, what was said, and what is known about the customer.

import { actionLine } from "../actions.js";
import { get, path, post, session } from "../api.js";
import { draw, fill, h } from "../dom.js";
import { customerName, dateTime, phone, relative } from "../format.js";
import { locale, t, worded } from "../i18n.js";
import { icon } from "../icons.js";
import { markGolden } from "../knowledge/golden.js";
import { EFFECT_STATUSES, actionName } from "../labels.js";
import { live, loadPages } from "../live.js";
import { bubble, showMessages } from "../messages.js";
import { ordersPanel } from "../orders.js";
import { avatar, badge, button, dialog, empty, facts, iconButton, notice, toast } from "../ui.js";
import { actionButtons } from "./actions.js";
import { settling, unseenNews } from "./attention.js";
import { composer } from "./composer.js";

export function stateBadge({ state, assignee }) {
  if (state === "waiting") return badge(t("Waiting"), "warn");
  if (state === "bot") return badge(t("With the bot"), "neutral", "bot");
  return badge(assignee === session.member.name ? t("With you") : t("With {name}", { name: assignee }), "info");
}

export function conversationView(id, signal, onChange) {
  const url = path`/v1/conversations/${id}`;
  const [header, context, problem] = [h("header.chat-header"), h("div.chat-context"), h("div.chat-context")];
  const [details, orders] = [h("div.contents"), ordersPanel(id, signal)];
  const list = h("div.messages", { role: "log", "aria-label": t("Messages") });
  const earlier = h("div.more", { hidden: true }, button(t("Show earlier messages"), () => (pages += 1) && refresh()));
  const scroller = h("div.scroller", { tabindex: 0 }, earlier, list);
  const writer = composer(id, signal, (action) => change(action).then(() => (scroller.scrollTop = scroller.scrollHeight)), showHistory);
  const news = unseenNews(scroller, list);
  const ondragover = (event) => event.dataTransfer.types.includes("Files") && event.preventDefault();
  const ondrop = (event) => {
    ondragover(event);
    writer.take(event.dataTransfer.files);
  };
  const element = h("div.conversation", h("div.chat", { ondragover, ondrop }, header, context, scroller, news, problem, writer), h("aside.details", { "aria-label": t("Customer") }, details, orders));
  const settle = settling(element);
  let pages = 1;
  let shown;

  const refresh = live({
    signal,
    seconds: 2.5,
    load: () => Promise.all([
      get(url),
      loadPages((cursor) => get(`${url}/messages`, { cursor }), pages),
      get("/v1/effects", { conversation_id: id, limit: 10 }),
      get("/v1/golden", { conversation_id: id, limit: 200 }),
    ]),
    show([conversation, messages, effects, marks]) {
      shown = { conversation, effects: effects.items, messages: messages.items, marks: new Map(marks.items.map((mark) => [mark.message_id, mark])) };
      const { last_message, active_at, needs_reply, ...steady } = conversation;
      fill(problem);
      draw(header, steady, heading);
      draw(context, [steady, effects.items], situation);
      draw(details, [steady, effects.items], customerDetails);
      orders.follow(effects.items);
      writer.update(conversation, messages.items);
      earlier.hidden = !messages.hasMore;
      showHistory();
      news.update(messages.items);
      settle(conversation.state, conversation.assignee, messages.items.filter((message) => message.status === "draft").map((draft) => draft.id));
    },
    onError: (error) => error.status && fill(problem, notice("bad", "alert", error.message)),
    onGone: () => fill(element, empty("search", t("This conversation does not exist"), t("It may have been erased."), h("a.button", { href: "#/inbox" }, t("Inbox")))),
  });

  /** Shows the result whether or not it worked: a refusal means that something else changed. */
  async function change(action) {
    try {
      await action();
    } finally {
      onChange();
      await refresh();
    }
  }

  async function act(name, body, done) {
    try {
      await change(() => post(`${url}/${name}`, body).then(() => done && toast(done)));
    } catch (error) {
      news.reveal();
      throw error;
    }
  }

  function heading(conversation) {
    const name = customerName(conversation.customer);
    const showDetails = () => dialog(name, h("div.stack", customerDetails([shown.conversation, shown.effects]), ordersPanel(id, signal).follow(shown.effects)));
    return [
      h("a.button.quiet.square.back", { href: "#/inbox", "aria-label": t("Back to the list") }, icon("back")),
      h("button.who", { type: "button", onclick: showDetails, title: t("Customer") },
        avatar(name),
        h("div", h("h2.clipped", name), h("div.row", stateBadge(conversation), windowLeft(conversation))),
      ),
      actionButtons(conversation, { act, lastSeen: news.lastSeen, onTaken: writer.focus }),
    ];
  }

  /** A draft that is being edited shows the words that "Send draft" would send. */
  function showHistory() {
    const asShown = (message) => {
      const edited = message.status === "draft" ? writer.textOf(message) : undefined;
      const isChanged = edited !== undefined && edited !== message.text_to_edit;
      return { ...message, mark: shown.marks.get(message.id), ...(isChanged && { text: edited, is_markdown: false, sources: [] }) };
    };
    showMessages(scroller, list, shown.messages.map(asShown), render);
  }

  function render(message) {
    const actions = message.status === "draft" && [
      button(t("Send draft"), () => writer.sendDraft(message), { look: "primary" }),
      button(t("Edit"), () => writer.edit(message)),
      button(t("Discard"), () => writer.discard(message), { look: "quiet" }),
    ];
    const isQuestion = message.author === "customer" && message.text;
    const star = () => markGolden(message, shown.conversation.agent, refresh);
    const tools = isQuestion
      ? iconButton("star", t("Mark for the golden set"), star, { "aria-pressed": String(Boolean(message.mark)) })
      : message.author !== "customer" && message.run_id && h("a", { href: `#/runs/${message.run_id}` }, t("Why?"));
    return bubble(id, message, { tools, actions });
  }

  return element;
}

function windowLeft({ window, channel_title: channel }) {
  if (!window) return null;
  if (!window.open) return badge(t("Window closed"), "bad", "clock");
  return h("span.window", { title: t("{channel} takes free text for 24 hours after the customer writes", { channel }) }, icon("clock"), relative(window.closes_at, "left"));
}

function situation([conversation, effects]) {
  const reason = worded(conversation, "handoff_reason");
  const open = effects.filter((effect) => ["waiting", "unknown"].includes(effect.status));
  return [
    reason && notice("plain", "message", reason),
    open.map((effect) => notice("warn", "approvals", EFFECT_STATUSES[effect.status][0], ": ", h("a", { href: "#/approvals" }, actionName(effect)))),
  ];
}

function customerDetails([conversation, effects]) {
  const { customer, window } = conversation;
  return [
    h("h3", t("Customer")),
    facts([
      [t("Phone"), customer.phone && phone(customer.phone)],
      [t("E-mail"), customer.email],
      [t("Your id for them"), customer.external_id],
      [t("Language"), new Intl.DisplayNames(locale, { type: "language" }).of(conversation.language)],
      [t("Channel"), conversation.channel_title],
      [t("Agent"), conversation.agent],
      [t("Window closes"), window?.open && dateTime(window.closes_at)],
      [t("Opted out"), customer.opted_out_at && dateTime(customer.opted_out_at)],
      [t("First message"), dateTime(conversation.created_at)],
    ]),
    effects.length > 0 && [
      h("h3", t("Actions")),
      effects.map(actionLine),
    ],
    h("a", { href: `#/runs?conversation_id=${conversation.id}` }, t("See its runs")),
  ];
}
