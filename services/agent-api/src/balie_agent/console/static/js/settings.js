// A person's own settings: language, theme, notifications and password.

import { get, send, session } from "./api.js";
import { h } from "./dom.js";
import { LANGUAGES, language, t } from "./i18n.js";
import { canNotify, notifies, setNotifying } from "./notifications.js";
import { preference, setPreference, tabMemory } from "./preferences.js";
import { ask, button, dialog, field, segmented, toast } from "./ui.js";

export function languageChoice() {
  const choice = segmented(t("Language"), Object.entries(LANGUAGES), language, (chosen) => {
    setPreference("language", chosen);
    location.reload();
  });
  choice.classList.add("languages");
  return choice;
}

export function openSettings() {
  const themes = [["auto", t("Automatic")], ["light", t("Light")], ["dark", t("Dark")]];
  const setting = (label, control) => h("div.setting", h("span", label), control);
  const notifying = segmented(t("Notifications"), [[true, t("On")], [false, t("Off")]], notifies(), async (wanted) => {
    await setNotifying(wanted);
    notifying.choose(notifies());
  });
  const keys = [
    ["1 – 8", t("Go to a page")],
    ["/", t("Search")],
    ["J / K", t("Next or previous conversation")],
    ["R / N", t("Write a reply or a note")],
    ["Ctrl + Enter", t("Send")],
    ["?", t("Open these settings")],
  ];
  dialog(t("Settings"), h("div.stack",
    setting(t("Language"), languageChoice()),
    setting(t("Theme"), segmented(t("Theme"), themes, preference("theme") ?? "auto", (theme) => setPreference("theme", theme))),
    setting(t("Notify me when someone waits"), canNotify ? notifying : h("span.muted", t("Not available in this browser"))),
    setting(t("Password"), button(session.member.has_password ? t("Change password") : t("Choose a password"), choosePassword)),
    h("div.keys", h("h3", t("Keyboard")), keys.map(([key, meaning]) => setting(meaning, h("kbd", key)))),
    button(t("Sign out"), signOut),
  ));
}

export async function choosePassword() {
  Object.assign(session, await get("/v1/session"));
  const password = (name, more) => h("input", { name, type: "password", required: true, ...more });
  const content = [
    field(t("Name"), h("input", { value: session.member.name, readonly: true, autocomplete: "username" })),
    session.needs_current_password && field(t("Current password"), password("current_password", { autocomplete: "current-password", autofocus: true })),
    field(t("New password"), password("password", { minlength: 10, autocomplete: "new-password", autofocus: true }), t("At least 10 characters. Your other devices are signed out.")),
  ];
  ask({ title: t("Choose a password"), content, confirm: t("Save") }, async (values) => {
    await send("PUT", "/v1/session/password", values);
    session.member.has_password = true;
    if (session.account !== "default") setPreference("account", session.account);
    document.querySelector(".password-prompt")?.remove();
    toast(t("Password saved"));
  });
}

async function signOut() {
  await send("DELETE", "/v1/session");
  tabMemory.clear();
  location.reload();
}
