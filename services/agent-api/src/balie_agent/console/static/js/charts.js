// Stacked bar charts in SVG. Lengths are percentages, so text keeps its size at any width.

import { h, svg } from "./dom.js";

const MOST_LABELS = 8;
const TICKS = 4;

/** The smallest step of 1, 2 or 5 times a power of ten that reaches `most` in `TICKS` steps. */
function niceStep(most, smallest) {
  const rough = Math.max(most / TICKS, smallest);
  const power = 10 ** Math.floor(Math.log10(rough));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= rough);
}

/** `series` are `{label, tone, values}`, with a value for each of `labels`. `formatTick` also gets the axis's step. */
export function barChart({ title, labels, series, format, formatTick = (value) => format(value), smallestStep = 1 }) {
  const totals = labels.map((_, index) => series.reduce((sum, { values }) => sum + values[index], 0));
  const step = niceStep(Math.max(...totals), smallestStep);
  const ticks = Math.max(1, Math.ceil(Math.max(...totals) / step));
  const height = (value) => (value / (step * ticks)) * 100;
  const slot = 100 / labels.length;
  const every = Math.ceil(labels.length / MOST_LABELS);

  const grid = Array.from({ length: ticks + 1 }, (_, tick) => {
    const y = `${100 - height(tick * step)}%`;
    return [svg("line", { x1: 0, x2: "100%", y1: y, y2: y }), svg("text.tick", { x: -8, y }, formatTick(tick * step, step))];
  });
  const bars = labels.map((label, index) => {
    let top = 100;
    const parts = series.map(({ tone, values }) => {
      top -= height(values[index]);
      return svg(`rect.${tone}`, { x: `${(index + 0.2) * slot}%`, width: `${0.6 * slot}%`, y: `${top}%`, height: `${height(values[index])}%` });
    });
    return svg("g.bar",
      svg("title", [label, ...series.map((each) => `${each.label}: ${format(each.values[index])}`)].join("\n")),
      svg("rect.slot", { x: `${index * slot}%`, width: `${slot}%`, y: 0, height: "100%" }),
      parts,
      index % every === 0 && svg("text.label", { x: `${(index + 0.5) * slot}%`, y: "100%", dy: 18, class: (index / every) % 2 ? "odd" : null }, label),
    );
  });
  return h("figure.chart",
    series.length > 1 && h("figcaption.row", series.map(({ label, tone }) => h(`span.key.${tone}`, label))),
    h("div.plot", { "--characters": formatTick(step * ticks, step).length }, svg("svg", { "aria-hidden": "true" }, grid, bars)),
    h("div.for-screen-readers", h("table",
      h("caption", title),
      h("tr", h("td"), series.map(({ label }) => h("th", { scope: "col" }, label))),
      labels.map((label, index) => h("tr", h("th", { scope: "row" }, label), series.map(({ values }) => h("td", format(values[index]))))),
    )),
  );
}
