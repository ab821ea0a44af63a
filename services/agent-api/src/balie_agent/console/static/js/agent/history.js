// Who changed what, and the way back to an earlier version.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { dateTime } from "../format.js";
import { t } from "../i18n.js";
import { pagedList } from "../live.js";
import { ask, badge, button, toast } from "../ui.js";
import { same, settingsUrl, valueIn } from "./draft.js";
import { changeList } from "./setting.js";

export function historyTab({ signal, draft, reload }) {
  const url = settingsUrl(draft.agent);
  let newest;

  async function loadPage(cursor) {
    const page = await get(`${url}/versions`, { cursor, limit: 20 });
    if (!cursor) newest = page.items[0]?.version;
    return page;
  }

  async function goBack(to) {
    const [now, then] = await Promise.all([get(url), get(url, { version: to })]);
    const changes = Object.keys({ ...now.sources, ...then.sources })
      .map((field) => ({ field, before: valueIn(now, field), after: valueIn(then, field) }))
      .filter(({ before, after }) => !same(before, after));
    if (!changes.length) return toast(t("The settings are the same as in that version."));
    const content = [h("p.muted", t("This makes a new version, so you can undo it.")), changeList(changes)];
    ask({ title: t("Go back to version {version}", { version: to }), content, confirm: t("Go back"), size: "wide" }, async () => {
      const saved = await post(`${url}/restore`, { to, version: now.version });
      toast(t("Saved as version {version}. It is in force now.", { version: saved.version }));
      await reload();
    });
  }

  function render({ version, kind, restored_from: from, changed_by: name, created_at: at, changes }) {
    const what = {
      file: version === 1 ? t("Balie first started, with balie.yaml and the defaults") : t("Balie started with a changed balie.yaml"),
      edit: t("Changed by {name}", { name }),
      restore: t("{name} went back to version {version}", { name, version: from }),
    }[kind];
    return h("section.card",
      h("div.spread.wraps",
        h("div", h("h2", t("Version {version}", { version })), h("small.muted", what, " · ", dateTime(at))),
        version === newest ? badge(t("In force"), "good") : button(t("Go back to this"), () => goBack(version)),
      ),
      changes.length > 0 ? changeList(changes) : version > 1 && h("p.muted", t("Nothing changed for this agent.")),
    );
  }

  return pagedList({ signal, loadPage, key: (each) => each.version, render, into: h("div.stack"), whenEmpty: () => null });
}
