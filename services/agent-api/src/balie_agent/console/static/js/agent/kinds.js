// The plain kinds of setting. A kind has a `control(value, set, label)` that edits a value, `show`
// to put one in words, and perhaps `problem` to say what is wrong with one.

import { h } from "../dom.js";
import { number } from "../format.js";
import { locale, t } from "../i18n.js";
import { select } from "../ui.js";

export const NOT_SET = t("Not set");

export function prose(rows, placeholder) {
  return {
    control: (value, set, label) => h("textarea", { rows, placeholder, dir: "auto", "aria-label": label, oninput: ({ target }) => set(target.value) }, value),
    show: (value) => value || NOT_SET,
  };
}

/**
 * Typed as text, since a browser's own number field can read "89,90" as 8990. What is no number
 * stays as it was typed, for `problem` to point at. The API gives money and shares as `exact` text.
 */
export function numeric({ unit, least, most, whole = false, optional = false, exact = false, scale = 1 }) {
  const form = whole ? /^\d+$/ : /^(\d+([.,]\d{1,2})?|0[.,]\d+)$/;
  const rounded = (value) => Number(value.toPrecision(12));
  const written = (value) => rounded(value * scale).toLocaleString(locale, { useGrouping: false, maximumFractionDigits: 12 });
  function read(text) {
    if (!form.test(text)) return optional && !text ? null : { typed: text };
    const value = rounded(text.replace(",", ".") / scale);
    return exact ? String(value) : value;
  }
  return {
    control(value, set, label) {
      const shown = value === null ? "" : value.typed ?? written(value);
      const input = h("input", { value: shown, inputmode: whole ? "numeric" : "decimal", "aria-label": label, oninput: () => set(read(input.value.trim())) });
      return h("div.row.quantity", input, unit && h("span.muted", unit));
    },
    show: (value) => (value === null ? NOT_SET : value.typed ?? [number(value * scale, { maximumFractionDigits: 6 }), unit].filter(Boolean).join(" ")),
    problem(value) {
      if (value === null) return null;
      if (value.typed !== undefined) return whole ? t("Write a whole number, with digits only.") : t("Write a number such as 1000 or 89.90, with no thousands separator.");
      return (value * scale < least || value * scale > most) && t("Use a number from {least} to {most}.", { least, most });
    },
  };
}

/** `options` are `[value, label]` pairs. */
export function oneOf(options) {
  return {
    control: (value, set, label) => select(options.some(([each]) => each === value) ? options : [[value, value], ...options], value, { "aria-label": label, onchange: ({ target }) => set(target.value) }),
    show: (value) => options.find(([each]) => each === value)?.[1] ?? value,
  };
}

export function checkbox(text, checked, onToggle) {
  return h("label", h("input", { type: "checkbox", checked, onchange: ({ target }) => onToggle(target.checked) }), text);
}

export function someOf(options) {
  return {
    control(value, set, label) {
      const chosen = new Set(value);
      const toggle = (each) => (isOn) => {
        chosen[isOn ? "add" : "delete"](each);
        set(options.map(([one]) => one).filter((one) => chosen.has(one)));
      };
      return h("div.choices", { role: "group", "aria-label": label }, options.map(([each, text]) => checkbox(text, chosen.has(each), toggle(each))));
    },
    show: (value) => options.filter(([each]) => value.includes(each)).map(([, text]) => text).join(", "),
    problem: (value) => !value.length && t("Choose at least one."),
  };
}

export const splitUp = (text, separator) => text.split(separator).map((each) => each.trim()).filter(Boolean);

export const words = {
  control: (value, set, label) => h("input", { value: value.join(", "), "aria-label": label, oninput: ({ target }) => set(splitUp(target.value, /[,;]/)) }),
  show: (value) => value.join(", ") || NOT_SET,
};

/** An object whose `parts` are `[key, label, kind, hint]`. */
export function group(parts) {
  return {
    control(value, set) {
      const setPart = (key) => (part) => set((value = { ...value, [key]: part }));
      return h("div.parts", parts.map(([key, label, kind, hint]) => h("div.field", h("span", label), kind.control(value[key], setPart(key), label), hint && h("small", hint))));
    },
    show: (value) => parts.filter(([key]) => value[key] !== null).map(([key, label, kind]) => `${label}: ${kind.show(value[key])}`).join("\n"),
    problem(value) {
      const found = parts.map(([key, label, kind]) => [label, kind.problem?.(value[key])]).find(([, problem]) => problem);
      return found?.join(": ");
    },
  };
}

/** A kind that a checkbox turns on. While it is off, its value is `off`. */
export function switched(kind, { text, off, start, isOff = (value) => value === off, whenOff }) {
  return {
    control(value, set, label) {
      let last = isOff(value) ? start : value;
      const inner = h("div", { hidden: isOff(value) }, kind.control(last, (changed) => set((last = changed)), label));
      const toggle = (isOn) => {
        inner.hidden = !isOn;
        set(isOn ? last : off);
      };
      return h("div.stack", h("div.choices", checkbox(text, !isOff(value), toggle)), inner);
    },
    show: (value) => (isOff(value) ? whenOff : kind.show(value)),
    problem: (value) => !isOff(value) && kind.problem?.(value),
  };
}
