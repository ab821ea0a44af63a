// The kinds of setting that say when the team is in.

import { fill, h } from "../dom.js";
import { date } from "../format.js";
import { t } from "../i18n.js";
import { button, iconButton } from "../ui.js";
import { WEEK } from "./draft.js";
import { NOT_SET, checkbox, oneOf, switched } from "./kinds.js";

const USUAL = "09:00-18:00";
const A_MONDAY = Date.UTC(2024, 0, 1);
const dayName = (day) => date(A_MONDAY + WEEK.indexOf(day) * 86_400_000, { weekday: "long", timeZone: "UTC" });
const spansIn = (text) => (text ? text.split(", ").map((span) => span.split("-")) : []);

function dayRow(day, text, set) {
  let spans = spansIn(text);
  const times = h("div.row");
  const tell = () => set(spans.map((span) => span.join("-")).join(", "));
  function change(to) {
    spans = to;
    tell();
    show();
  }
  // A time field has no 24:00, so a day that ends at midnight ends at 00:00 there.
  function time(span, end, label) {
    const oninput = ({ target }) => {
      span[end] = end && target.value === "00:00" ? "24:00" : target.value;
      tell();
    };
    return h("input", { type: "time", value: span[end].replace("24:00", "00:00"), "aria-label": label, oninput });
  }
  function show() {
    const name = dayName(day);
    fill(times,
      spans.map((span) => h("div.span",
        time(span, 0, t("{day}: opens", { day: name })), "–", time(span, 1, t("{day}: closes", { day: name })),
        spans.length > 1 && iconButton("close", t("Remove these hours"), () => change(spans.filter((each) => each !== span))),
      )),
      spans.length ? iconButton("plus", t("Add hours after a break"), () => change([...spans, ["", ""]])) : h("span.muted", t("Closed|hours")),
    );
  }
  show();
  return h("div.weekday", h("div.choices", checkbox(h("span.sentence", dayName(day)), spans.length > 0, (isOpen) => change(isOpen ? spansIn(USUAL) : []))), times);
}

const week = {
  control(value, set) {
    const setDay = (day) => (text) => {
      value = Object.fromEntries(Object.entries({ ...value, [day]: text }).filter(([, spans]) => spans));
      // No hours at all would mean "always in", the opposite of closing the last day.
      set(Object.keys(value).length ? value : { never: true });
    };
    return h("div.week", WEEK.map((day) => dayRow(day, value[day], setDay(day))));
  },
  show: (value) => WEEK.map((day) => `${dayName(day)}: ${value[day] ?? t("Closed|hours")}`).join("\n"),
  problem(value) {
    if (!WEEK.some((day) => value[day])) return t("Open at least one day.");
    const wrong = WEEK.find((day) => spansIn(value[day]).some(([opens, closes]) => !opens || !(opens < closes)));
    return wrong && t("{day}: give both times, and close after you open.", { day: dayName(wrong) });
  },
};

export const hours = switched(week, {
  text: t("The team is only in at certain hours"),
  off: {},
  isOff: (value) => !Object.keys(value).length,
  start: Object.fromEntries(WEEK.slice(0, 5).map((day) => [day, USUAL])),
  whenOff: t("Always in"),
});

const spelt = (day) => date(day, { dateStyle: "medium", timeZone: "UTC" });

export const days = {
  control(value, set, label) {
    const list = h("div.row");
    const picker = h("input", { type: "date", max: "9999-12-31", "aria-label": label });
    function change(to) {
      set((value = [...new Set(to)].sort()));
      show();
    }
    function add() {
      if (!picker.value) return picker.focus();
      change([...value, picker.value]);
      picker.value = "";
    }
    // A date that was picked is not lost for want of a press on the button.
    picker.addEventListener("blur", () => picker.value >= "2000" && add());
    const remove = (day) => button(spelt(day), () => change(value.filter((each) => each !== day)), { look: "chip", symbol: "close", "aria-label": t("Remove {day}", { day: spelt(day) }) });
    const show = () => (fill(list, value.map(remove)).hidden = !value.length);
    show();
    return h("div.stack", list, h("div.row", picker, button(t("Add the day"), add, { symbol: "plus" })));
  },
  show: (value) => value.map(spelt).join("\n") || NOT_SET,
};

export const timezone = oneOf([...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => [zone, zone.replaceAll("_", " ")]));
