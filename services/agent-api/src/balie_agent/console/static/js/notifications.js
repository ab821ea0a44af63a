// Browser notifications. They name no customer, since a locked screen may show them.

import { plural, t } from "./i18n.js";
import { preference, setPreference } from "./preferences.js";
import { toast } from "./ui.js";

// Android has the permission, but shows notifications only from a service worker.
export const canNotify = "Notification" in window && isSecureContext && !/Android/.test(navigator.userAgent);

export function notifies() {
  return canNotify && Notification.permission === "granted" && preference("notify") !== "false";
}

export function isUndecided() {
  return canNotify && Notification.permission === "default" && preference("notify") === null;
}

export async function setNotifying(wanted) {
  setPreference("notify", wanted);
  if (wanted && (await Notification.requestPermission()) !== "granted") {
    toast(t("This browser blocks notifications. Allow them in its site settings."), "bad");
  }
}

/** Tells of what is new between two answers of `/v1/workload`. */
export function announce(before, now) {
  if (!before || !notifies()) return;
  if (new Date(now.latest_waiting_since) > new Date(before.latest_waiting_since)) {
    notify(plural(now.waiting, "{count} customer is waiting", "{count} customers are waiting"), "#/inbox");
  }
  if (now.replies_owed > before.replies_owed && !document.hasFocus()) notify(t("A customer has written to you"), "#/inbox");
  if (now.approvals + now.unknown_effects > before.approvals + before.unknown_effects) {
    notify(t("An action needs your decision"), "#/approvals");
  }
}

function notify(text, page) {
  const notification = new Notification(text, { tag: page, renotify: true, icon: "/console/icon.svg" });
  notification.onclick = () => {
    window.focus();
    if (!location.hash.startsWith(page)) location.hash = page;
    notification.close();
  };
}
