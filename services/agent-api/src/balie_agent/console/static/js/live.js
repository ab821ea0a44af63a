// Keeps parts of a page current by asking again, and shows their loading and error states.

import { draw, fill, h, sync } from "./dom.js";
import { t } from "./i18n.js";
import { button, empty, notice } from "./ui.js";

/**
 * Loads now and every `seconds`, while the tab is in view. Returns a function that loads at once;
 * that aborts the signal that the previous `load` was given, and drops its answer. With `onGone`, a
 * 404 is final.
 */
export function live({ signal, seconds, load, show, onError, onGone, whileHidden = false }) {
  let isGone = false;
  let latest;
  let timer;
  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted || isGone) return;
    latest?.abort();
    const turn = (latest = new AbortController());
    const outcome = await load(turn.signal).then((data) => () => show(data), (error) => () => fail(error));
    if (turn !== latest || signal.aborted) return;
    if (seconds) timer = setTimeout(refreshInView, (seconds.call?.() ?? seconds) * 1000);
    outcome();
  }
  function fail(error) {
    isGone = Boolean(onGone) && error.status === 404;
    return isGone ? onGone() : onError?.(error);
  }
  const refreshInView = () => (whileHidden || !document.hidden) && refresh();
  if (seconds) document.addEventListener("visibilitychange", refreshInView, { signal });
  signal.addEventListener("abort", () => latest?.abort());
  refresh();
  return refresh;
}

export const loading = () => h("div.loading", { role: "status", "aria-label": t("Loading") });

/** Once something is on show it stays, under a notice; the frame itself says "offline". */
export function failure(error, hasContent, retry) {
  if (hasContent) return error.status ? notice("bad", "alert", error.message) : null;
  return empty("alert", t("This could not be loaded"), error.message, button(t("Try again"), retry));
}

/** An element that shows `render(data)`, with a `refresh` method. */
export function panel({ signal, seconds, load, render }) {
  const status = h("div.contents", loading());
  const content = h("div.contents");
  const element = h("div.contents", status, content);
  element.refresh = live({
    signal,
    seconds,
    load,
    show(data) {
      fill(status);
      draw(content, data, render);
    },
    onError: (error) => fill(status, failure(error, content.children.length, element.refresh)),
  });
  return element;
}

/** The first `count` pages of a list. `loadPage` takes a cursor. */
export async function loadPages(loadPage, count) {
  const items = [];
  let cursor;
  do {
    const page = await loadPage(cursor);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && --count);
  return { items, hasMore: Boolean(cursor) };
}

/**
 * A list that grows by "Show more". Rows go in `into`, which may lie inside a `frame`.
 * It has `refresh`, and `restart` for when its filters change.
 */
export function pagedList({ signal, seconds, loadPage, key = (item) => item.id, render, whenEmpty, into, frame = into, onShow }) {
  let pages = 1;
  const status = h("div.contents", loading());
  const showMore = () => {
    pages += 1;
    return element.refresh();
  };
  const more = h("div.more", { hidden: true }, button(t("Show more"), showMore));
  const element = h("div.contents", status, frame, more);
  frame.hidden = true;
  element.refresh = live({
    signal,
    seconds,
    load: (wanted) => loadPages((cursor) => loadPage(cursor, wanted), pages),
    show({ items, hasMore }) {
      fill(status, items.length ? null : whenEmpty());
      sync(into, items, key, render);
      frame.hidden = !items.length;
      more.hidden = !hasMore;
      onShow?.(items);
    },
    onError: (error) => fill(status, failure(error, into.children.length, element.refresh)),
  });
  element.restart = () => {
    pages = 1;
    return element.refresh();
  };
  return element;
}

/** A `pagedList` as a table. `columns` are `[heading, classes]`; `cells` gives a row's content. */
export function pagedTable({ columns, cells, ...options }) {
  const into = h("tbody");
  const head = h("thead", h("tr", columns.map(([text, classes]) => h("th", { scope: "col", class: classes }, text))));
  const render = (item) => h("tr", cells(item).map((cell, index) => h("td", { class: columns[index][1] }, cell)));
  return pagedList({ ...options, render, into, frame: h("div.table", h("table", head, into)) });
}
