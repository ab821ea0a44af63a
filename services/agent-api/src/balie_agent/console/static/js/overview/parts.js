// What the two halves of the overview are made of.

import { h } from "../dom.js";
import { number } from "../format.js";
import { meter } from "../ui.js";

export function heading(title, definition) {
  return h("header.part-header", h("h2", title), h("p.muted", definition));
}

/** A figure with its definition. With `href` it opens the list that it counts. */
export function tile({ label, value, note, definition, tone, href }) {
  return h(href ? "a.tile" : "div.tile", { href },
    h(tone ? `span.key.${tone}` : "span.muted", label),
    h("strong", { "--characters": value.length }, value),
    note && h("span.note", note),
    h("small.muted", definition),
  );
}

/** One line of a breakdown, which opens the list that it counts. */
export function share({ label, count, of, tone, href, definition }) {
  return h("div.ranked",
    h("div.spread", h("a", { href }, label), h("strong", number(count))),
    meter(count / (of || 1), label, tone),
    definition && h("small.muted", definition),
  );
}

/** For `barChart`: each of `groups` is `[label, tone, the counts that it adds up]`. */
export function seriesOf(periods, groups) {
  return groups.map(([label, tone, names]) => ({ label, tone, values: periods.map((period) => sumOf(period, names)) }));
}

export const sumOf = (counts, names) => names.reduce((sum, name) => sum + counts[name], 0);
