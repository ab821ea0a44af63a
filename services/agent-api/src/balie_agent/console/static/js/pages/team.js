// For admins: who may sign in.

import { get, path, post, send, session } from "../api.js";
import { h } from "../dom.js";
import { dateTime, relative } from "../format.js";
import { t } from "../i18n.js";
import { ROLES } from "../labels.js";
import { pagedTable } from "../live.js";
import { ask, avatar, badge, button, dialog, empty, field, pageHeader, select, toast } from "../ui.js";

export function teamPage({ signal }) {
  const table = pagedTable({
    signal,
    seconds: 15,
    loadPage: () => get("/v1/staff"),
    columns: [[t("Name"), "main"], [t("Last signed in"), "optional"], [h("span.for-screen-readers", t("Actions")), "figure"]],
    cells: (member) => [
      h("div.row.whole.member", avatar(member.name), h("div", h("strong", member.name), h("div.row", standing(member)))),
      member.signed_in_at ? relative(member.signed_in_at) : t("Never"),
      member.id === session.member.id ? h("span.muted", t("You")) : h("div.row.cell-actions",
        button(t("New link"), () => invite(member), { look: "quiet" }),
        !member.revoked_at && button(t("Revoke"), () => revoke(member), { look: "quiet" }),
      ),
    ],
    whenEmpty: () => empty("team", t("Nobody yet")),
  });

  function invite(member) {
    const content = [
      field(t("Name"), h("input", { name: "name", required: true, maxlength: 80, autofocus: true, value: member?.name, readonly: Boolean(member), autocomplete: "off" })),
      field(t("Role"), select(Object.entries(ROLES), member?.role, { name: "role" }), t("Admins also manage the team.")),
    ];
    ask({ title: member ? t("New link") : t("Invite someone"), content, confirm: t("Make a link") }, async (values) => {
      if (!member) await requireNew(values.name);
      showLink(await post("/v1/staff/links", values));
      table.refresh();
    });
  }

  function revoke({ id, name }) {
    const content = h("p", t("They are signed out everywhere at once. What they wrote stays."));
    ask({ title: t("Revoke access for {name}?", { name }), content, confirm: t("Revoke"), look: "danger" }, () => send("DELETE", path`/v1/staff/${id}`).then(table.refresh));
  }

  return h("div.page.narrow", pageHeader(t("Team"), t("Everyone signs in under their own name."), button(t("Invite someone"), () => invite(), { look: "primary", symbol: "plus" })), table);
}

function standing(member) {
  if (member.revoked_at) return badge(t("Revoked"), "bad");
  return [badge(ROLES[member.role], member.role === "admin" ? "info" : "neutral"), !member.has_password && badge(t("No password"), "warn")];
}

/** A link for a name that is taken would sign a second Ana in as the first. */
async function requireNew(name) {
  const { items } = await get("/v1/staff");
  const typed = name.trim().replace(/\s+/g, " ");
  const taken = items.find((member) => member.name.localeCompare(typed, "en", { sensitivity: "base" }) === 0);
  if (taken) throw new Error(t("There is already someone called {name}. Add a surname.", { name: taken.name }));
}

function showLink({ path: address, member, expires_at: expiry }) {
  const link = h("input", { readonly: true, value: location.origin + address, autofocus: true, onfocus: () => link.select() });
  const copy = () => navigator.clipboard.writeText(link.value).then(() => toast(t("Copied")));
  dialog(t("Sign-in link for {name}", { name: member.name }), h("div.stack",
    field(t("Link"), link, t("It works once, until {time}. Send it privately: whoever opens it is signed in.", { time: dateTime(expiry) })),
    navigator.clipboard && h("div.form-actions", button(t("Copy"), copy, { look: "primary" })),
  ));
}
