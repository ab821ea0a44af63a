// English is written in place, and is the key to the Portuguese in pt/.

import { preference } from "./preferences.js";
import conversations from "./pt/conversations.js";
import frame from "./pt/frame.js";
import knowledge from "./pt/knowledge.js";
import runs from "./pt/runs.js";
import server from "./pt/server.js";

const PORTUGUESE = { ...conversations, ...frame, ...knowledge, ...runs, ...server };
export const LANGUAGES = { en: "English", pt: "Português" };

const known = (tag) => Object.hasOwn(LANGUAGES, tag.slice(0, 2));
export const language = [preference("language") ?? "", ...navigator.languages, "en"].find(known).slice(0, 2);
export const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;

export function t(english, values) {
  const text = language === "pt" && Object.hasOwn(PORTUGUESE, english) ? PORTUGUESE[english] : english;
  return values ? text.replace(/\{(\w+)\}/g, (_, name) => values[name]) : text;
}

export function plural(count, one, many) {
  return t(count === 1 ? one : many, { count: count.toLocaleString(locale) });
}

// The server's own sentences that have a variable part.
const SERVER_SENTENCES = [
  "The agent handed off: {a}",
  "The run failed: {a}.",
  "Always escalated: {a}.",
  "{a} has this conversation. Take it over first.",
  "This was already approved by {a}.",
  "This was already rejected by {a}.",
  "The call may still be under way. Check again in {a} s.",
  "{a} has already answered this. Edit that answer under Knowledge.",
  "It is over the automatic limit of {a} an order.",
];

/** A reason or an error from the API: translated if it is a known one, else left in English. */
export function fromServer(text) {
  for (const sentence of SERVER_SENTENCES) {
    const [start, end] = sentence.split("{a}");
    if (text.startsWith(start) && text.endsWith(end)) {
      return t(sentence, { a: text.slice(start.length, text.length - end.length) });
    }
  }
  return t(text);
}
