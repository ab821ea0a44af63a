// The buttons that change who has a conversation.

import { get, session } from "../api.js";
import { h } from "../dom.js";
import { plural, t } from "../i18n.js";
import { ask, button, dialog, empty, field, iconButton, select } from "../ui.js";

/** `act(route, body, toast)` posts to the conversation. `lastSeen()` is the newest message read. */
export function actionButtons({ state, assignee }, { act, lastSeen, onTaken }) {
  const isMine = state === "human" && assignee === session.member.name;
  const isColleagues = state === "human" && !isMine;
  const assign = () => pickColleague(assignee, isColleagues, act);
  const resolve = () => act("resolve", { last_seen_message_id: lastSeen() }, t("Resolved. The bot answers their next message."));
  const handBack = () => act("hand-back", undefined, t("Handed back to the bot"));

  function takeOver() {
    onTaken(); // before the answer comes, or what is typed meanwhile would be shortcuts
    return act("take-over");
  }

  function takeFrom(name) {
    const content = h("p", t("{name} has this conversation, and may be writing a reply.", { name }));
    const asking = ask({ title: t("Take over from {name}?", { name }), content, confirm: t("Take over") }, () => act("take-over", { force: true }));
    asking.addEventListener("close", onTaken); // the page behind a dialog cannot take the focus
  }

  // Where "Take over" was, a second click finds only "Assign", which asks first.
  const buttons = h("div.row.chat-actions",
    state !== "bot" && !isColleagues && [
      button(t("Hand back"), handBack, { symbol: "bot", title: t("The bot carries on, and answers what is still unanswered") }),
      button(t("Resolve"), resolve, { symbol: "check", look: isMine ? "primary" : "plain", title: t("It is dealt with; nothing is sent") }),
    ],
    isMine && button(t("Assign"), assign, { symbol: "team" }),
    isColleagues && button(t("Take over"), () => takeFrom(assignee)),
    state !== "human" && button(t("Take over"), takeOver, { look: "primary" }),
  );
  return [!isMine && iconButton("team", t("Assign"), assign), buttons];
}

async function pickColleague(holder, isColleagues, act) {
  const title = t("Assign to a colleague");
  const others = (await get("/v1/colleagues")).items.filter(({ name }) => ![holder, session.member.name].includes(name));
  if (!others.length) return dialog(title, empty("team", t("There is nobody else yet"), t("An admin can invite colleagues on the Team page.")));
  const options = others.map(({ name, conversations }) => [name, plural(conversations, "{name} ({count} conversation)", "{name} ({count} conversations)", { name })]);
  const content = [
    isColleagues && h("p", t("{name} has this conversation, and may be writing a reply.", { name: holder })),
    field(t("Colleague"), select([["", ""], ...options], "", { name: "assignee", required: true, autofocus: true })),
    field(t("Private note"), h("textarea", { name: "note", rows: 3, maxlength: 16000, dir: "auto", placeholder: t("Only your team sees this") })),
  ];
  return ask({ title, content, confirm: t("Assign") }, ({ assignee, note }) =>
    act("assign", { assignee, note: note.trim() || null, force: isColleagues }, t("Assigned to {name}", { name: assignee })));
}
