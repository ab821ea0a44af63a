// The inbox: a live list of conversations, beside the one that is open.

import { get, session } from "../api.js";
import { fill, h, shortcuts } from "../dom.js";
import { customerName, relative } from "../format.js";
import { t } from "../i18n.js";
import { kindName } from "../labels.js";
import { pagedList } from "../live.js";
import { plain } from "../markdown.js";
import { isUndecided, setNotifying } from "../notifications.js";
import { newConversationButton } from "../outreach.js";
import { tabMemory } from "../preferences.js";
import { avatar, badge, button, empty, searchBox, segmented } from "../ui.js";
import { conversationView, stateBadge } from "./conversation.js";

const VIEWS = {
  waiting: {
    label: t("Waiting"),
    query: () => ({ state: "waiting", order: "longest_waiting" }),
    whenEmpty: () => empty("check", t("Nobody is waiting"), t("Customers appear here as soon as they need a person.")),
  },
  mine: {
    label: t("Mine"),
    query: () => ({ state: "human", assignee: session.member.name }),
    whenEmpty: () => empty("inbox", t("Nothing is yours right now"), t("A conversation that you take over stays here until you resolve it.")),
  },
  drafts: {
    label: t("Drafts"),
    query: () => ({ has_draft: true }),
    whenEmpty: () => empty("bot", t("No drafts"), t("Replies that the bot wrote for you to check appear here.")),
  },
  all: {
    label: t("All"),
    query: () => ({}),
    whenEmpty: () => empty("message", t("No conversations yet"), null, h("a.button", { href: "#/playground" }, t("Start one in the Playground"))),
  },
};

export function inboxPage({ signal, id }) {
  let view = tabMemory.get("inbox.view") ?? "waiting";
  let words = "";
  let open = {};
  const rows = h("div.conversations");
  const pane = h("section.conversation-pane", { "aria-label": t("Conversation") });
  const list = pagedList({
    signal,
    seconds: 3,
    into: rows,
    loadPage: (cursor, wanted) => get("/v1/conversations", { ...(words ? { q: words } : VIEWS[view].query()), cursor }, wanted),
    render: row,
    whenEmpty: () => (words ? empty("search", t("Nothing found"), t("Try a name, a phone number, an order number or a word that was said.")) : VIEWS[view].whenEmpty()),
    onShow: markOpen,
  });
  const search = searchBox(t("Search conversations"), (typed) => {
    words = typed;
    views.choose(words ? "all" : view);
    list.restart();
  });
  const views = segmented(t("Show"), Object.entries(VIEWS).map(([name, { label }]) => [name, label]), view, (chosen) => {
    tabMemory.set("inbox.view", (view = chosen));
    words = search.querySelector("input").value = "";
    list.restart();
  });
  const notifyMe = isUndecided() && button(t("Notify me"), () => setNotifying(true).then(() => notifyMe.remove()), { look: "quiet", symbol: "bell" });
  const element = h("div.inbox",
    h("section.list-pane", h("header", h("div.spread", h("h1", t("Inbox")), h("div.row", notifyMe, newConversationButton(signal))), search, views), h("div.scroller", list)),
    pane,
  );

  function markOpen() {
    for (const link of rows.children) link.setAttribute("aria-current", link.dataset.id === open.id);
  }

  function step(by) {
    const links = [...rows.children];
    const next = links[Math.max(0, links.findIndex((link) => link.dataset.id === open.id) + by)];
    next?.focus();
    next?.click();
  }

  element.navigate = (next) => {
    open.leaving?.abort();
    open = { id: next, leaving: new AbortController() };
    element.classList.toggle("has-open", Boolean(next));
    markOpen();
    if (next) fill(pane, conversationView(next, AbortSignal.any([signal, open.leaving.signal]), list.refresh));
    else fill(pane, empty("message", t("Choose a conversation"), t("J and K move through the list, and R starts a reply.")));
  };
  shortcuts(signal, { j: () => step(1), k: () => step(-1) });
  element.navigate(id);
  return element;
}

function row(conversation) {
  const { id, state, last_message: last } = conversation;
  const name = customerName(conversation.customer);
  const said = last && (plain(last.text) || kindName(last.kind) || last.kind);
  const speaker = { bot: t("Bot"), staff: t("Team") }[last?.author];
  return h("a.conversation-row", { href: `#/inbox/${id}`, "data-id": id },
    avatar(name),
    h("div",
      h("div.spread", h("strong.clipped", name), relative(state === "waiting" ? conversation.waiting_since : conversation.active_at, "since")),
      h("p.clipped", speaker && `${speaker}: `, said),
      h("div.row",
        stateBadge(conversation),
        conversation.needs_reply && badge(t("Needs a reply"), "warn"),
        last?.status === "failed" && badge(t("Not delivered"), "bad"),
        conversation.has_draft && badge(t("Draft")),
        badge(conversation.channel_title),
      ),
    ),
  );
}
