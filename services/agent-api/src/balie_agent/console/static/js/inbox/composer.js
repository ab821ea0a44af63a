// Where staff write. It is built once for a conversation, so a live update cannot touch its text.

import { path, post, session } from "../api.js";
import { draw, fill, h, randomKey, shortcuts } from "../dom.js";
import { t } from "../i18n.js";
import { tabMemory } from "../preferences.js";
import { button, notice, segmented } from "../ui.js";
import { pickTemplate } from "./templates.js";

/** `change` runs a request and then shows its result. */
export function composer(id, signal, change) {
  const url = path`/v1/conversations/${id}`;
  const memory = `composer.${session.member.id}.${id}`;
  // A reply and a note each keep their own text, so that a note cannot go out by a slip.
  const state = tabMemory.get(memory) ?? { mode: "reply", reply: "", note: "", draftId: null, key: randomKey() };
  let conversation;

  const box = h("textarea", { rows: 2, maxlength: 16000, dir: "auto", oninput: () => remember({ [state.mode]: box.value, key: randomKey() }), onkeydown });
  const submit = button(t("Send"), sendText, { look: "primary" });
  const modes = segmented(t("Write"), [["reply", t("Reply")], ["note", t("Private note")]], state.mode, switchTo);
  const [obstacle, hint] = [h("div.contents"), h("small.muted")];
  const element = h("div.composer", { hidden: true }, obstacle, h("div.writing", box, h("div.spread", modes, hint, submit)));

  function remember(changes) {
    tabMemory.set(memory, Object.assign(state, changes));
    if (!state.reply) state.draftId = null;
    show();
  }

  function switchTo(mode) {
    remember({ mode });
    box.focus();
  }

  function onkeydown(event) {
    if (event.key === "Escape") box.blur();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      submit.click();
    }
  }

  function sendText() {
    const { mode, draftId, key, [mode]: text } = state;
    const target = mode === "note" ? "notes" : draftId ? `drafts/${draftId}/send` : "messages";
    return change(async () => {
      // The key stays until the text changes, so trying again after a lost answer sends it once.
      await post(`${url}/${target}`, { text: text.trim() }, { "Idempotency-Key": `${mode}-${key}` });
      const typedSince = state[mode].startsWith(text) ? state[mode].slice(text.length).trimStart() : state[mode];
      remember({ [mode]: typedSince, key: randomKey(), ...(mode === "reply" && { draftId: null }) });
    });
  }

  function blocker() {
    if (state.mode === "note") return null;
    if (conversation.customer.opted_out_at) return "opted-out";
    if (conversation.state === "human" && conversation.assignee !== session.member.name) return "colleague";
    return conversation.window && !conversation.window.open ? "closed" : null;
  }

  function explain([reason, name]) {
    if (reason === "opted-out") return notice("bad", "alert", t("This customer has asked not to be sent messages."));
    if (reason === "colleague") return notice("info", "team", t("{name} has this conversation. Take it over to reply.", { name }));
    if (reason !== "closed") return null;
    const pick = button(t("Pick a template"), () => pickTemplate(conversation, change), { look: "primary" });
    return notice("warn", "clock", h("div.spread.wraps", h("span", t("The 24-hour window has closed. Until they write again, {channel} takes only a template.", { channel: conversation.channel_title })), pick));
  }

  function show() {
    const isNote = state.mode === "note";
    if (box.value !== state[state.mode]) box.value = state[state.mode];
    box.placeholder = isNote ? t("Only your team sees this") : t("Write a reply");
    box.setAttribute("aria-label", isNote ? t("Private note") : t("Reply"));
    element.hidden = false;
    element.classList.toggle("is-note", isNote);
    modes.choose(state.mode);
    draw(obstacle, [blocker(), conversation.assignee], explain);
    submit.disabled = Boolean(blocker()) || !box.value.trim();
    submit.firstChild.textContent = isNote ? t("Add note") : t("Send");
    const takesOver = !isNote && !blocker() && conversation.state !== "human";
    fill(hint, !isNote && state.draftId ? t("Editing the bot’s draft") : takesOver ? t("Replying takes over from the bot") : "Ctrl + Enter");
  }

  element.update = (latest) => {
    conversation = latest;
    if (!latest.has_draft) state.draftId = null;
    show();
  };
  element.edit = (draft) => {
    const typed = state.draftId === draft.id ? state.reply : [state.reply, draft.text].filter(Boolean).join("\n\n");
    remember({ reply: typed, draftId: draft.id });
    switchTo("reply");
  };
  shortcuts(signal, { r: () => conversation && switchTo("reply"), n: () => conversation && switchTo("note") });
  return element;
}
