// One setting: its control, who set it, and what stands in the way of saving it.

import { fill, h } from "../dom.js";
import { relative } from "../format.js";
import { t } from "../i18n.js";
import { badge, button, notice } from "../ui.js";
import { valueIn } from "./draft.js";
import { describe, problemWith } from "./fields.js";

const SHARED = /^(timezone|hours|closed_on|texts|handoff|approvals_expire_after_hours)\b/;
const SOURCES = { default: [t("Default"), "neutral"], "balie.yaml": ["balie.yaml", "neutral"], console: [t("Console"), "info"] };

export const sourceBadge = (source) => badge(...SOURCES[source]);

/** `extra(redraw)` gives further buttons. With `hasSiblings`, it says if other agents share it. */
export function setting(draft, field, { hasSiblings, extra } = {}) {
  const { label, kind, hint } = describe(field);
  const [state, control, notes] = [h("div.row"), h("div.control"), h("div.contents")];
  const problem = h("p.problem", { role: "alert" });
  const saved = valueIn(draft.saved, field);
  const source = draft.source(field);
  const element = h("section.one-setting", { "data-field": field, "aria-label": label, tabindex: -1 },
    h("div.spread.wraps", h("h2", label), state), hint && h("small.muted", hint), control, problem, notes,
  );

  const then = (action) => () => {
    action();
    redraw();
    element.focus({ preventScroll: true });
  };
  function redraw() {
    fill(control, kind.control(draft.value(field), set, label));
    showState();
  }
  function set(value) {
    draft.set(field, value);
    showState();
  }
  function showState() {
    const isEdited = draft.edits.has(field);
    const handBack = source.beneath_source === "balie.yaml" ? t("Use balie.yaml’s") : source.beneath !== null || field.startsWith("refunds.") ? t("Use the default") : null;
    fill(state,
      hasSiblings && SHARED.test(field) && badge(t("All agents")),
      isEdited && [badge(t("Not saved"), "warn"), button(t("Undo"), then(() => draft.undo(field)), { look: "chip" })],
      !isEdited && source.source && sourceBadge(source.source),
      !isEdited && source.source === "console" && [
        h("small.muted", source.changed_by, " · ", relative(source.changed_at)),
        handBack && button(handBack, then(() => draft.edit(field, { reset: true })), { look: "chip", title: kind.show(source.beneath) }),
      ],
      extra?.(then),
    );
    fill(problem, problemWith(draft, field));
    fill(notes, draft.clashes(field) ? clash() : !isEdited && source.beneath_changed && overruled());
    element.classList.toggle("is-edited", isEdited);
  }
  function clash() {
    return notice("warn", "team",
      h("p", t("{name} changed this while you were editing. It is now:", { name: source.changed_by ?? t("Someone") })),
      h("p.text.other-value", { dir: "auto" }, kind.show(saved)),
      h("div.row", button(t("Keep mine"), then(() => draft.insist(field))), button(t("Take theirs"), then(() => draft.undo(field)))),
    );
  }
  function overruled() {
    return notice("warn", "alert",
      h("p", t("balie.yaml has changed since, but the console’s value holds. Without it, this would be:")),
      h("p.text.other-value", { dir: "auto" }, kind.show(source.beneath)),
    );
  }

  redraw();
  return element;
}

/** `changes` are `{field, before, after, source}`; the source is that of the new value. */
export function changeList(changes) {
  return h("div.changes", changes.map(({ field, before, after, source }) => {
    const { title, kind } = describe(field);
    const [old, now] = marked(kind.show(before), kind.show(after));
    return h("div.change",
      h("div.row", h("strong", title), source && source !== "console" && sourceBadge(source)),
      h("div.side-by-side", h("div", h("h3", t("Before")), h("p.text", { dir: "auto" }, old)), h("div", h("h3", t("After")), h("p.text", { dir: "auto" }, now))),
    );
  }));
}

/** Marks the lines that only one side has, so that one changed sentence shows in a long policy. */
function marked(before, after) {
  const sides = [before, after].map((text) => text.split(/(?<=\n|[.;!?] )/));
  const isLong = sides.some((parts) => parts.length > 1);
  return sides.map((parts, side) => {
    const others = new Set(sides[1 - side].map((part) => part.trim()));
    return parts.map((part) => (isLong && !others.has(part.trim()) ? h(side ? "ins.good" : "del.bad", part) : part));
  });
}
