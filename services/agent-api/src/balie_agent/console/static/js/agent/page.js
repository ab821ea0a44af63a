// An agent's settings: edited as a draft, tried, and then saved as a version.

import { get, path, send } from "../api.js";
import { fill, h } from "../dom.js";
import { plural, t } from "../i18n.js";
import { panel } from "../live.js";
import { tabMemory } from "../preferences.js";
import { ask, button, notice, pageHeader, select, toast } from "../ui.js";
import { compareTab } from "./compare.js";
import { loadDraft, settingsUrl, valueIn } from "./draft.js";
import { describe, problemWith } from "./fields.js";
import { historyTab } from "./history.js";
import { changeList } from "./setting.js";
import { plainTab, textsTab, topicsTab } from "./tabs.js";

const MEMORY = "settings";
const TABS = {
  policy: [t("Policy and tone"), plainTab("policy")],
  texts: [t("Fixed texts"), textsTab],
  hours: [t("Hours"), plainTab("hours")],
  topics: [t("Escalation"), topicsTab],
  refunds: [t("Refunds"), plainTab("refunds")],
  limits: [t("Limits"), plainTab("limits")],
  try: [t("Try it|tab"), compareTab],
  history: [t("History"), historyTab],
};

export function agentSettingsPage({ signal, id }) {
  const view = { ...tabMemory.get(MEMORY), tab: id };
  let page;
  let draft;
  async function load() {
    const { items } = await get("/v1/agents");
    const agent = items.find(({ name }) => name === view.agent) ?? items[0];
    draft = await loadDraft(agent.name);
    view.language ??= draft.saved.business_language;
    return { agents: items, agent, loadedAt: Date.now() };
  }
  const element = panel({ signal, load, render: (data) => (page = editor({ ...data, signal, draft, view, reload: element.refresh })) });
  element.navigate = (tab) => {
    if (tab === view.tab) return;
    view.tab = tab;
    page?.redraw();
  };
  return element;
}

function editor({ signal, agents, agent, draft, view, reload }) {
  const [tabs, content, bar] = [h("nav.tabs", { "aria-label": t("Agent settings") }), h("div.stack"), h("div.draft-bar")];
  const isBlocked = (field) => draft.clashes(field) || problemWith(draft, field);
  let leaving;

  /** `field` is then scrolled to. */
  function redraw(field) {
    if (!Object.hasOwn(TABS, view.tab)) view.tab = "policy";
    leaving?.abort();
    leaving = new AbortController();
    const context = { signal: AbortSignal.any([signal, leaving.signal]), draft, view, redraw, reload, isUsable, hasSiblings: agents.length > 1 };
    fill(content,
      !agent.model && ["policy", "limits", "refunds"].includes(view.tab) && notice("plain", "bot", t("No language model is set up, so these settings wait for one.")),
      TABS[view.tab][1](context),
    );
    showDraft();
    tabs.querySelector("[aria-current=page]").scrollIntoView({ block: "nearest", inline: "center" });
    // After any dialog has closed, and has given the focus back.
    if (field) setTimeout(() => content.querySelector(`[data-field="${CSS.escape(field)}"]`)?.focus());
  }

  function showDraft() {
    const edited = new Set(draft.fields.map((field) => describe(field).tab));
    fill(tabs, Object.entries(TABS).map(([name, [title]]) => h("a", { href: `#/settings/${name}`, "aria-current": name === view.tab && "page", class: edited.has(name) && "is-edited" }, title)));
    bar.hidden = !draft.fields.length;
    fill(bar,
      h("strong", plural(draft.fields.length, "{count} change is not saved", "{count} changes are not saved")),
      h("div.row",
        button(t("Discard"), discard, { look: "quiet" }),
        view.tab !== "try" && button(t("Try it first"), () => isUsable() && (location.hash = "#/settings/try")),
        button(t("Review and save"), () => isUsable() && review(), { look: "primary" }),
      ),
    );
  }

  /** If it is not, shows why. */
  function isUsable() {
    const field = draft.fields.find(isBlocked);
    if (!field) return true;
    const { tab, title, language: written } = describe(field);
    Object.assign(view, { tab, language: written ?? view.language });
    location.hash = `#/settings/${tab}`;
    redraw(field);
    toast(t("Look at “{name}” first.", { name: title }), "bad");
    return false;
  }

  const changes = () => changeList(draft.fields.map((field) => ({
    field,
    before: valueIn(draft.saved, field),
    after: draft.value(field),
    source: draft.edits.get(field).reset && draft.source(field).beneath_source,
  })));

  function discard() {
    ask({ title: t("Discard your changes?"), content: changes(), confirm: t("Discard"), look: "danger", size: "wide" }, () => {
      draft.undo(...draft.fields);
      redraw();
    });
  }

  function review() {
    const content = [h("p.muted", t("They hold from the next reply on. History has the way back.")), changes()];
    ask({ title: t("Save these changes?"), content, confirm: t("Save"), size: "wide" }, async () => {
      try {
        const saved = await send("PATCH", settingsUrl(draft.agent), draft.patch());
        draft.undo(...draft.fields);
        toast(t("Saved as version {version}. It is in force now.", { version: saved.version }));
      } catch (error) {
        if (error.status !== 409) throw error;
        view.showsClash = true;
      }
      await reload();
    });
  }

  function chooseAgent({ target }) {
    view.agent = target.value;
    tabMemory.set(MEMORY, { agent: view.agent });
    reload();
  }

  draft.onChange = showDraft;
  redraw();
  if (view.showsClash) setTimeout(isUsable);
  view.showsClash = false;
  const header = pageHeader(t("Agent settings"), t("Version {version} is in force.", { version: draft.saved.version }),
    agents.length > 1 && select(agents.map(({ name }) => [name, name]), agent.name, { "aria-label": t("Agent"), onchange: chooseAgent }),
    h("a.button", { href: path`#/playground?trial=${agent.name}`, onclick: (event) => isUsable() || event.preventDefault() }, t("Try in the Playground")),
  );
  return Object.assign(h("div.page.narrow.agent-settings", header, tabs, content, bar), { redraw });
}
