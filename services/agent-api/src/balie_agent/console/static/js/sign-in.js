import { post } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { preference, setPreference } from "./preferences.js";
import { languageChoice } from "./settings.js";
import { field, form, notice } from "./ui.js";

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
  document.title = `${t("Sign in")} · Balie`;
  return h("main.sign-in",
    h("img", { src: "/console/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", t("Sign in to Balie")),
    h("div.card.stack", message && notice("warn", "alert", message), form(fields, t("Sign in"), signIn)),
    h("p.muted", t("No password, or forgotten it? Ask an admin for a sign-in link, or run:"), " ", h("code", "balie staff link NAME")),
    languageChoice(),
  );
}
