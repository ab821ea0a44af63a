// What someone would lose by closing a dialog, reloading or closing the tab.

const atFirst = new WeakMap();
const risks = new Set([() => dialogsWithTyping().length > 0]);

const TYPED = "form :is(textarea, input:is(:not([type]), [type=text], [type=url], [type=email], [type=tel])):not([readonly])";

/** Notes what a dialog's fields hold when it opens. */
export function watchTyping(dialog) {
  for (const control of dialog.querySelectorAll(TYPED)) atFirst.set(control, control.value);
}

export function hasTyping(dialog) {
  return [...dialog.querySelectorAll(TYPED)].some((control) => control.value.trim() !== (atFirst.get(control) ?? control.defaultValue).trim());
}

export function dialogsWithTyping() {
  return [...document.querySelectorAll("dialog[open]")].filter(hasTyping);
}

/** The browser asks before leaving while `isAtRisk()` is true, until `signal` ends. */
export function warnBeforeLeaving(isAtRisk, signal) {
  risks.add(isAtRisk);
  signal?.addEventListener("abort", () => risks.delete(isAtRisk));
}

addEventListener("beforeunload", (event) => [...risks].some((isAtRisk) => isAtRisk()) && event.preventDefault());
