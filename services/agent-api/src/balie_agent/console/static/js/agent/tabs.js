// The tabs on which settings are edited. Each takes `{draft, hasSiblings, view, redraw}`.

import { h } from "../dom.js";
import { LANGUAGES, t } from "../i18n.js";
import { ask, button, empty, field, segmented } from "../ui.js";
import { TOPIC } from "./draft.js";
import { FIELDS } from "./fields.js";
import { setting } from "./setting.js";
import { TEXT_GROUPS, TEXT_NAMES } from "./texts.js";

const settings = ({ draft, hasSiblings }, fields) => h("div.card.settings", fields.map((each) => setting(draft, each, { hasSiblings })));

export const plainTab = (name) => (context) => settings(context, Object.keys(FIELDS[name]));

export function textsTab(context) {
  const { draft, view, redraw } = context;
  const unlisted = Object.keys(draft.saved.texts[view.language]).filter((key) => !(key in TEXT_NAMES));
  const choose = (language) => {
    view.language = language;
    redraw();
  };
  return [
    h("div.spread.wraps",
      h("p.muted", t("Customers get these word for word, in the language that they write.")),
      segmented(t("Language"), Object.entries(LANGUAGES), view.language, choose),
    ),
    TEXT_GROUPS.map(([title, names], index) => {
      const keys = [...Object.keys(names), ...(index === TEXT_GROUPS.length - 1 ? unlisted : [])];
      return [h("h3", title), settings(context, keys.map((key) => `texts.${view.language}.${key}`))];
    }),
  ];
}

export function topicsTab({ draft, redraw }) {
  const fields = [...new Set([...Object.keys(draft.saved.sources), ...draft.fields])].filter((each) => each.startsWith(TOPIC));
  function create({ name }) {
    const added = TOPIC + name.trim();
    if (fields.some((each) => each.toLowerCase() === added.toLowerCase())) throw new Error(t("There is a topic with this name already."));
    draft.set(added, { examples: [], text: null, threshold: 0.5 });
    redraw(added);
  }
  const name = () => field(t("Name"), h("input", { name: "name", required: true, pattern: ".*\\S.*", maxlength: 60, autofocus: true, placeholder: t("Legal threat") }), t("Your team sees it as the reason."));
  const add = button(t("Add a topic"), () => ask({ title: t("Add a topic"), content: name(), confirm: t("Add") }, create), { symbol: "plus" });
  const explanation = t("A message on one of these topics goes straight to a person.");
  if (!fields.length) return empty("alert", t("No escalation topics"), explanation, add);
  const remover = (each) => (then) => draft.value(each) && button(t("Remove"), then(() => draft.set(each, null)), { look: "chip" });
  return [
    h("div.spread.wraps", h("p.muted", explanation), add),
    fields.map((each) => h("div.card.settings", setting(draft, each, { extra: remover(each) }))),
  ];
}
