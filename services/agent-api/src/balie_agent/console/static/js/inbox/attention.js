// Keeps a press from acting on something that the reader has not seen.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { button } from "../ui.js";

const SETTLE_MILLISECONDS = 1000;

/**
 * Follows which news has been in view: what the customer wrote, and a reply that failed. What was
 * there on opening counts as seen. The element is a button that leads to the rest.
 */
export function unseenNews(scroller, list) {
  const unseen = new Set();
  let newest;
  const rowOf = (id) => list.querySelector(`[data-id="${id}"]`);
  const element = h("div.unseen", { hidden: true }, button(t("New messages"), () => element.reveal(), { look: "primary", symbol: "message" }));

  function check() {
    const view = scroller.getBoundingClientRect();
    for (const id of unseen) {
      const row = rowOf(id)?.getBoundingClientRect();
      const inView = row && Math.min(row.bottom, view.bottom) - Math.max(row.top, view.top);
      if (!row || inView >= Math.min(row.height, view.height) / 2) unseen.delete(id);
    }
    element.hidden = !unseen.size;
  }

  scroller.addEventListener("scroll", check);
  element.update = (messages) => {
    const isNews = ({ id, author, event }) => id > newest && (author === "customer" || event === "undelivered");
    for (const { id } of messages.filter(isNews)) unseen.add(id);
    newest = Math.max(newest ?? 0, ...messages.map(({ id }) => id));
    check();
  };
  element.reveal = () => {
    rowOf(Math.min(...unseen))?.scrollIntoView({ block: "start" });
    check();
  };
  element.lastSeen = () => Math.min(newest, ...[...unseen].map((id) => id - 1));
  return element;
}

/**
 * When buttons have just changed places, the second half of a double click would hit another one.
 * Call the result with whatever decides their places; after a change they rest for a moment.
 */
export function settling(element) {
  let [shown, timer] = [];
  // Such a click must not take the focus out of the composer either.
  element.addEventListener("mousedown", (event) => element.matches(".is-settling") && event.target.closest(".chat-actions, .draft-actions") && event.preventDefault());
  return (...places) => {
    const now = JSON.stringify(places);
    if (shown && shown !== now) {
      clearTimeout(timer);
      element.classList.add("is-settling");
      timer = setTimeout(() => element.classList.remove("is-settling"), SETTLE_MILLISECONDS);
    }
    shown = now;
  };
}
