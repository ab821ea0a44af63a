// Where staff write. It is built once for a conversation, so a live update cannot touch its text.

import { path, post, send, session } from "../api.js";
import { draw, fill, h, randomKey, shortcuts } from "../dom.js";
import { t } from "../i18n.js";
import { tabMemory } from "../preferences.js";
import { button, iconButton, notice, segmented, toast } from "../ui.js";
import { fileTray } from "./files.js";
import { pickSavedReply } from "./saved-replies.js";
import { pickTemplate } from "./templates.js";

/** `change` runs a request and then shows its result. `onEdit` is told when a draft's text changes. */
export function composer(id, signal, change, onEdit) {
  const url = path`/v1/conversations/${id}`;
  const memory = `writing.${session.member.id}.${id}`;
  // The reply, the note and each draft keep their own text, so that none goes out as another.
  const state = tabMemory.get(memory) ?? { isNote: false, draftId: null, texts: {}, key: randomKey() };
  const slot = () => (state.isNote ? "note" : state.draftId ?? "reply");
  let conversation;
  let drafts = [];

  const box = h("textarea", { rows: 2, maxlength: 16000, dir: "auto", oninput: () => write(slot(), box.value), onkeydown, onpaste });
  const submit = button(t("Send"), () => sendFrom(slot()), { look: "primary.submit", symbol: "send" });
  const modes = segmented(t("Write"), [[false, t("Reply")], [true, t("Private note")]], state.isNote, (isNote) => turnTo({ isNote }));
  const files = fileTray(id, () => conversation && show());
  const attach = iconButton("clip", t("Attach a photo or file"), files.choose);
  const saved = iconButton("bookmark", t("Saved replies"), insertSaved);
  const editing = h("div.spread.editing", h("small", t("Editing the bot’s draft")), button(t("Cancel"), () => stopEditing(state.draftId), { look: "chip" }));
  const [obstacle, hint] = [h("div.contents"), h("small.muted.hint")];
  const writing = h("div.writing", editing, files, box, h("div.spread", h("div.row.whole", modes, attach, saved), hint, submit));
  const element = h("div.composer", { hidden: true }, obstacle, writing);

  function remember(changes) {
    tabMemory.set(memory, Object.assign(state, changes));
    show();
  }

  function write(name, text) {
    remember({ texts: { ...state.texts, [name]: text }, key: randomKey() });
    if (typeof name === "number") onEdit();
  }

  function turnTo(changes) {
    remember(changes);
    box.focus();
  }

  function stopEditing(draftId) {
    if (state.draftId === draftId) state.draftId = null;
    write(draftId, undefined);
  }

  function onkeydown(event) {
    if (event.key === "Escape") box.blur();
    const isSend = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (isSend || (event.key === "/" && !box.value)) {
      event.preventDefault();
      (isSend ? submit : saved).click();
    }
  }

  function onpaste(event) {
    // Cells copied from a spreadsheet come with a picture of themselves.
    if (!event.clipboardData.getData("text/plain")) element.take(event.clipboardData.files);
  }

  function insertSaved() {
    return pickSavedReply(conversation.customer, box.value, (text) => {
      box.focus();
      box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
      write(slot(), box.value);
    });
  }

  function sendFrom(name) {
    if (typeof name === "number") return sendDraft(name);
    const typed = state.texts[name] ?? "";
    // The key stays until the text changes, so trying again after a lost answer sends it once.
    const headers = { "Idempotency-Key": `${name}-${state.key}` };
    const clear = () => {
      const now = state.texts[name] ?? "";
      write(name, now.startsWith(typed) ? now.slice(typed.length).trimStart() : now);
    };
    return change(() => {
      if (name === "reply" && files.count()) return files.send(typed.trim(), clear);
      return post(`${url}/${name === "note" ? "notes" : "messages"}`, { text: typed.trim() }, headers).then(clear);
    });
  }

  function sendDraft(draftId) {
    const text = state.texts[draftId]?.trim();
    if (text === "") return toast(t("Write something first, or discard the draft."), "bad");
    return change(() => post(`${url}/drafts/${draftId}/send`, { text }).then(() => stopEditing(draftId)));
  }

  /** Someone else can send or drop a draft during an edit. The words typed are not lost then. */
  function rescueEdits(messages) {
    const before = drafts;
    drafts = messages.filter((message) => message.status === "draft");
    for (const draftId of Object.keys(state.texts).map(Number)) {
      const text = state.texts[draftId]?.trim();
      if (text === undefined || drafts.some((draft) => draft.id === draftId)) continue;
      stopEditing(draftId);
      const isKnown = [...messages, ...before].some((message) => [message.text, message.text_to_edit].includes(text));
      if (!text || isKnown) continue;
      write("reply", [state.texts.reply, text].filter(Boolean).join("\n\n"));
      toast(t("That draft is gone. What you typed is now in your reply."), "bad");
    }
  }

  function blocker() {
    if (state.isNote) return null;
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
    const { isNote } = state;
    const [text, isReply] = [state.texts[slot()] ?? "", slot() === "reply"];
    const hasFiles = isReply && files.count() > 0;
    if (box.value !== text) box.value = text;
    box.placeholder = isNote ? t("Only your team sees this") : hasFiles ? t("Add a caption") : t("Write a reply, or / for a saved one");
    box.setAttribute("aria-label", isNote ? t("Private note") : t("Reply"));
    element.hidden = false;
    element.classList.toggle("is-note", isNote);
    modes.choose(isNote);
    draw(obstacle, [blocker(), conversation.assignee], explain);
    editing.hidden = isNote || isReply;
    files.hidden = !hasFiles;
    attach.disabled = !isReply || Boolean(blocker());
    submit.disabled = Boolean(blocker()) || !(text.trim() || hasFiles);
    submit.lastChild.textContent = isNote ? t("Add note") : t("Send");
    fill(hint, isReply && !blocker() && conversation.state !== "human" ? t("Replying takes over from the bot") : "Ctrl + Enter");
  }

  element.update = (latest, messages) => {
    conversation = latest;
    rescueEdits(messages);
    show();
  };
  element.focus = () => box.focus();
  element.take = (given) => attach.disabled || files.add(given);
  element.textOf = (draft) => state.texts[draft.id];
  element.sendDraft = (draft) => sendDraft(draft.id);
  element.edit = (draft) => {
    turnTo({ isNote: false, draftId: draft.id });
    write(draft.id, state.texts[draft.id] ?? draft.text_to_edit);
  };
  element.discard = (draft) => {
    stopEditing(draft.id);
    return change(() => send("DELETE", `${url}/drafts/${draft.id}`));
  };
  shortcuts(signal, { r: () => conversation && turnTo({ isNote: false }), n: () => conversation && turnTo({ isNote: true }) });
  return element;
}
