// Numbers, times and names as the reader's language writes them.

import { h } from "./dom.js";
import { locale, t } from "./i18n.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const number = (value, options) => Number(value).toLocaleString(locale, options);
export const percent = (share) => number(share, { style: "percent", maximumFractionDigits: share < 0.1 ? 1 : 0 });
export const date = (moment, options) => new Date(moment).toLocaleString(locale, options);
export const clockTime = (moment) => date(moment, { timeStyle: "short" });
export const dateTime = (moment) => date(moment, { dateStyle: "medium", timeStyle: "short" });

/** A shop may give any text for its currency. */
export function money(amount, currency) {
  return /^[A-Z]{3}$/.test(currency) ? number(amount, { style: "currency", currency }) : `${amount} ${currency}`;
}

/** A run costs a fraction of a cent, which two decimals would hide. `like` is the amount whose decimals it takes. */
export function usd(value, like = value) {
  const digits = like > 0 && like < 0.1 ? 4 : 2;
  return number(value, { style: "currency", currency: "USD", minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function bytes(size) {
  const [unit, value] = size < 1e6 ? ["kilobyte", Math.ceil(size / 1e3)] : ["megabyte", size / 1e6];
  return number(value, { style: "unit", unit, maximumFractionDigits: 1 });
}

export function elapsed(from, to) {
  const milliseconds = new Date(to) - new Date(from);
  return milliseconds < 1000 ? `${milliseconds} ms` : `${number(milliseconds / 1000, { maximumFractionDigits: 1 })} s`;
}

function span(milliseconds) {
  if (milliseconds < HOUR) return t("{count} min", { count: Math.max(1, Math.floor(milliseconds / MINUTE)) });
  return milliseconds < 2 * DAY ? t("{count} h", { count: Math.floor(milliseconds / HOUR) }) : t("{count} d", { count: Math.floor(milliseconds / DAY) });
}

const RELATIVE = {
  since: (age) => (age < MINUTE ? t("now") : span(age)),
  ago: (age) => (age < MINUTE ? t("just now") : t("{time} ago", { time: span(age) })),
  left: (age) => (age < 0 ? t("{time} left", { time: span(-age) }) : t("no time left")),
};

/** A time that keeps itself current. `style` is `since`, `ago` or `left`. */
export function relative(moment, style = "ago") {
  return retell(h("time", { datetime: moment, title: dateTime(moment), "data-style": style }));
}

function retell(time) {
  time.textContent = RELATIVE[time.dataset.style](Date.now() - new Date(time.dateTime));
  return time;
}

export function retellTimes() {
  document.querySelectorAll("time[data-style]").forEach(retell);
}

export function dayName(moment) {
  const is = (ago) => new Date(moment).toDateString() === new Date(Date.now() - ago).toDateString();
  return is(0) ? t("Today") : is(DAY) ? t("Yesterday") : date(moment, { dateStyle: "long" });
}

export function phone(digits) {
  return `+${digits.replace(/^55(\d\d)(\d{4,5})(\d{4})$/, "55 $1 $2-$3")}`;
}

export function customerName(customer) {
  const number = customer.phone && phone(customer.phone);
  return customer.name?.trim() || number || customer.email || customer.external_id || t("Unnamed customer");
}
