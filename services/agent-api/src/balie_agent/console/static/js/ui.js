// The small parts that every page is made of.

import { fill, h } from "./dom.js";
import { t, wordCause } from "./i18n.js";
import { icon } from "./icons.js";
import { hasTyping, watchTyping } from "./unsaved.js";

const TOAST_MILLISECONDS = { good: 4000, bad: 9000 };

export function toast(text, tone = "good") {
  const element = h(`div.toast.${tone}`, icon(tone === "good" ? "check" : "alert"), h("span", text));
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS[tone]);
}

/** Runs `action` with `control` marked busy, ignoring further clicks until it ends. */
export async function busy(control, action, onError = (error) => toast(error.message, "bad")) {
  if (control.getAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export function button(label, action, { look = "plain", symbol, ...attributes } = {}) {
  const onclick = (event) => busy(event.currentTarget, action);
  return h(`button.button.${look}`, { type: "button", onclick, ...attributes }, symbol && icon(symbol), label && h("span", label));
}

export function iconButton(symbol, label, action, attributes) {
  return button(null, action, { look: "quiet.square", symbol, "aria-label": label, title: label, ...attributes });
}

export function badge(text, tone = "neutral", symbol = null) {
  return h(`span.badge.${tone}`, symbol && icon(symbol), h("span", text));
}

export function avatar(name) {
  const words = name.match(/\p{L}+/gu) ?? ["#"];
  const initials = [words[0], words.length > 1 ? words.at(-1) : ""].map((word) => [...word][0] ?? "").join("");
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 7);
  return h("span.avatar", { "--hue": hue, "aria-hidden": "true" }, initials.toUpperCase());
}

export function empty(symbol, title, text, ...actions) {
  return h("div.empty", h("span.empty-symbol", icon(symbol)), h("strong", title), text && h("p", text), actions);
}

export function notice(tone, symbol, ...content) {
  return h(`div.notice.${tone}`, icon(symbol), h("div", ...content));
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** `options` are `[value, label]` pairs. */
export function select(options, chosen, attributes = {}) {
  return h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/** A row of buttons of which one is pressed. `options` are `[value, label]` pairs. */
export function segmented(label, options, chosen, onChoose) {
  const group = h("div.segmented", { role: "group", "aria-label": label });
  group.choose = (value) => options.forEach(([each], index) => group.children[index].setAttribute("aria-pressed", each === value));
  for (const [value, text] of options) {
    const onclick = () => {
      group.choose(value);
      onChoose(value);
    };
    group.append(h("button", { type: "button", onclick }, text));
  }
  group.choose(chosen);
  return group;
}

export function searchBox(label, onSearch) {
  let timer;
  const oninput = (event) => {
    clearTimeout(timer);
    timer = setTimeout(() => onSearch(event.target.value.trim()), 250);
  };
  return h("div.search", icon("search"), h("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 200, oninput }));
}

export function meter(share, label, tone = "good") {
  const attributes = { role: "meter", "aria-label": label, "aria-valuenow": Math.round(Math.min(1, share) * 100) };
  return h(`span.meter.${tone}`, attributes, h("span", { "--share": Math.min(1, share) }));
}

/** `pairs` are `[name, value]`; those with no value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h("dl.facts", given.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function pageHeader(title, description, ...actions) {
  return h("header.page-header", h("div", h("h1", title), description && h("p", description)), h("div.row", actions));
}

export function card(title, ...content) {
  return h("section.card", h("h2", title), content);
}

/** A form whose errors show inside it, so that nothing typed is lost. */
export function form(content, submitLabel, onSubmit, { look = "primary", extra } = {}) {
  const problem = h("p.problem", { role: "alert" });
  const submit = h(`button.button.${look}`, { type: "submit" }, submitLabel);
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    const data = new FormData(element);
    const blank = [...element.querySelectorAll("[required]:enabled:not([type=password])")].filter((control) => control.value && !control.value.trim());
    if (blank.length) return complain({ fields: blank.map(({ name }) => ({ field: name, code: "field_blank" })) });
    busy(submit, () => onSubmit(Object.fromEntries(data), data), complain);
  };
  function complain({ fields, message }) {
    const controlOf = ({ field: name }) => element.elements[name] ?? element.elements[name.split(".")[0]];
    const labelOf = (error) => controlOf(error)?.closest?.("label.field")?.firstChild.textContent;
    fill(problem, fields?.map((error) => [labelOf(error), wordCause(error)].filter(Boolean).join(": ")).join(" ") || message);
    if (fields?.length) controlOf(fields[0])?.focus?.();
  }
  const element = h("form.stack", { onsubmit }, content, problem, h("div.form-actions", extra, submit));
  return element;
}

/** Its `dismiss` closes it, but asks first if something was typed in its form. */
export function dialog(title, content, size = "narrow") {
  const heading = h("header", h("h2", title));
  const onclick = ({ target }) => target.closest('a[href^="#"]') && element.dismiss(); // it would cover the page linked to
  const element = h(`dialog.${size}`, { "aria-label": title, onclick, onclose: () => element.remove() }, heading, h("div.dialog-body", content));
  element.dismiss = () => (hasTyping(element) ? askToDiscard(element) : element.close());
  const dismiss = (event) => {
    event.preventDefault();
    element.dismiss();
  };
  // A browser lets a page refuse only one `cancel` in a row, so Escape is caught before that.
  element.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && dismiss(event));
  element.addEventListener("cancel", (event) => event.target === element && dismiss(event));
  heading.append(iconButton("close", t("Close"), element.dismiss));
  watchTyping(element);
  document.body.append(element);
  element.showModal();
  element.querySelector("[autofocus]")?.focus();
  return element;
}

function askToDiscard(edited) {
  const discard = () => [question, edited].forEach((each) => each.close());
  const question = dialog(t("Discard what you wrote?"), h("div.stack",
    h("p", t("It has not been saved.")),
    h("div.form-actions", button(t("Discard"), discard, { look: "danger" }), button(t("Keep writing"), () => question.close(), { look: "primary", autofocus: true })),
  ));
}

/** A dialog with a form, which closes once `onSubmit` has succeeded. */
export function ask({ title, content, confirm, decline = t("Cancel"), look, size, extra }, onSubmit) {
  const cancel = button(decline, () => element.close());
  const submit = async (...values) => {
    await onSubmit(...values);
    element.close();
  };
  const element = dialog(title, form(content, confirm, submit, { look, extra: [extra, cancel] }), size);
  return element;
}
