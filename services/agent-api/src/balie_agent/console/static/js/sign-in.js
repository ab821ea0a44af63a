// The two ways in: a name with its password, and a one-time link.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { preference, setPreference } from "./preferences.js";
import { languageChoice } from "./settings.js";
import { button, field, form, notice } from "./ui.js";

export function signInPage(message, onSignedIn) {
  const account = preference("account") ?? "";
  const fields = [
    field(t("Name"), h("input", { name: "name", required: true, autocomplete: "username", autofocus: true, maxlength: 80 })),
    field(t("Password"), h("input", { name: "password", type: "password", required: true, autocomplete: "current-password" })),
    h("details", { open: Boolean(account) },
      h("summary", t("Another account")),
      field(t("Account"), h("input", { name: "account", value: account, placeholder: "default", autocapitalize: "none" })),
    ),
  ];
  async function signIn(values) {
    onSignedIn(await post("/v1/session", { ...values, account: values.account.trim() || "default" }));
    setPreference("account", values.account.trim());
  }
  return entrance(t("Sign in to Balie"),
    h("div.card.stack", message && notice("warn", "alert", message), form(fields, t("Sign in"), signIn)),
    h("p.muted", t("No password, or forgotten it? Ask an admin for a sign-in link, or run:"), " ", h("code", "balie staff link NAME")),
  );
}

/** `other` is someone else who is signed in here. The link is used up only by `signIn`. */
export function linkPage({ member: { name, has_password: hasPassword }, business }, other, signIn, stay) {
  const fields = [
    h("p", hasPassword ? t("Choose a new password, or keep the one that you have.") : t("Choose a password. From now on you sign in with it and this name.")),
    field(t("Name"), h("input", { value: name, readonly: true, autocomplete: "username" })),
    field(t("New password"), h("input", { name: "password", type: "password", required: true, minlength: 10, maxlength: 1000, autocomplete: "new-password", autofocus: true }), t("At least 10 characters. Your other devices are signed out.")),
  ];
  const choice = [
    form(fields, t("Save and sign in"), ({ password }) => signIn(password)),
    hasPassword && button(t("Keep my password"), () => signIn(), { look: "quiet" }),
  ];
  const goOn = () => fill(card, choice).querySelector("[autofocus]").focus();
  const card = h("div.card.stack", !other ? choice : [
    notice("warn", "alert", t("You are signed in as {current}. Using this link signs you out, and it then no longer works for {name}.", { current: other.name, name })),
    button(t("Stay signed in as {name}", { name: other.name }), stay, { look: "primary" }),
    button(t("I am {name}", { name }), goOn),
  ]);
  return entrance(t("Sign-in link for {name}", { name }), business && h("p.muted", business), card);
}

function entrance(title, ...content) {
  document.title = `${t("Sign in")} · Balie`;
  return h("main.sign-in", h("img", { src: "/console/icon.svg", alt: "", width: 44, height: 44 }), h("h1", title), content, languageChoice());
}
