// English is written in place, and is the key to its translations in console/words/.

import { preference } from "./preferences.js";

export const LANGUAGES = { en: "English", pt: "Português", es: "Español", nl: "Nederlands" };

const languageOf = (tag) => tag.split("-")[0].toLowerCase();
export const language = [preference("language") ?? "", ...navigator.languages, "en"].map(languageOf).find((each) => Object.hasOwn(LANGUAGES, each));
export const locale = navigator.languages.find((tag) => languageOf(tag) === language) ?? language;

const { texts, causes } = (await import(`./words/${language}.js`)).default;

const filled = (text, values, show) => text.replace(/\{(\w+)\}/g, (_, name) => show(values[name]));
const shown = (value) => (typeof value === "number" ? value.toLocaleString(locale) : value);

/** What follows a `|` is not shown. It tells apart two meanings of one word: "Open|verb". */
export function t(english, values = {}) {
  return filled(Object.hasOwn(texts, english) ? texts[english] : english.split("|")[0], values, shown);
}

export function plural(count, one, many, values) {
  return t(count === 1 ? one : many, { count, ...values });
}

/** Words the API's `{code, params}`. Gives nothing if there is no cause, or an unknown one. */
export function wordCause(cause) {
  if (!Object.hasOwn(causes, cause?.code)) return undefined;
  return filled(causes[cause.code], cause.params, (value) => {
    if (typeof value === "number") return value.toLocaleString(locale, { minimumFractionDigits: value % 1 ? 2 : 0 });
    if (value === "issue_refund") return causes.operation_refund;
    return typeof value === "string" ? value : wordCause(value);
  });
}

/** A reason or error that the API gave in `record[field]`, in the reader's language if it has a code. */
export function worded(record, field = "error") {
  return wordCause(record[`${field}_cause`]) ?? record[field];
}
