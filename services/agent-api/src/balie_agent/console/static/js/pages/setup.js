// The first-run checklist. What it says of each step is what `balie doctor` finds.

import { get, path, post } from "../api.js";
import { draw, h } from "../dom.js";
import { language, t, worded } from "../i18n.js";
import { icon } from "../icons.js";
import { panel } from "../live.js";
import { withCode } from "../troubles.js";
import { badge, button, notice, pageHeader } from "../ui.js";

const STEPS = {
  knowledge: {
    title: t("Add your help pages"),
    purpose: t("The agent answers only from what you give it: files, a website, or pages that you write here."),
    link: ["#/knowledge", t("Add knowledge")],
  },
  model: {
    title: t("Connect a language model"),
    purpose: t("With one, the agent writes its own replies and can look up orders. Without one, it quotes your pages."),
    how: t("Put `ANTHROPIC_API_KEY` in the file .env, or `BALIE_OPENAI_BASE_URL` and `BALIE_MODEL` for another model, and restart Balie. See docs/models.md."),
    isOptional: true,
    isPaid: true,
  },
  channel: {
    title: t("Connect WhatsApp or Chatwoot"),
    purpose: t("This is how customers reach the agent. Skip it if only your own systems call the API."),
    how: t("Fill in the `BALIE_WHATSAPP_…` lines and `BALIE_PUBLIC_URL` in the file .env, and restart Balie. See docs/whatsapp.md or docs/chatwoot.md."),
    isOptional: true,
  },
  shop: {
    title: t("Connect your shop"),
    purpose: t("With Shopify, WooCommerce, Nuvemshop or your own API, the agent can find a customer’s orders and refund them."),
    how: t("Fill in `shop` in balie.yaml, and restart Balie. See docs/shops.md."),
    isOptional: true,
  },
  first_question: {
    title: t("Ask a first question"),
    purpose: t("Write as a customer would, and see the reply and the passages behind it."),
    link: ["#/playground", t("Open the Playground")],
  },
};
const STATES = {
  todo: [t("To do"), "warn"],
  optional: [t("Optional, not set up"), "neutral"],
  unchecked: [t("Not tried yet"), "info"],
  checking: [t("Trying…"), "info"],
  done: [t("Ready"), "good"],
  fault: [t("Does not work"), "bad"],
};
const FINDINGS = { ok: ["plain", "check"], note: ["info", "bell"], fault: ["bad", "alert"] };

/** A business is new until it has help pages and has been asked something. */
export const isNew = (steps) => steps.some(({ name, state }) => state === "todo" && !STEPS[name].isOptional);

export function setupBanner() {
  return h("div.banner.info.setup-prompt", h("span", t("Balie is not ready for customers yet.")), h("a", { href: "#/setup" }, t("Open the checklist")));
}

export function setupPage({ signal }) {
  return h("div.page.narrow",
    pageHeader(t("Set-up"), withCode(t("Five steps to a first answer. Each is tried as `balie doctor` would try it."))),
    panel({ signal, load: () => get("/v1/setup"), render: ({ items }) => h("ol.card.checklist", items.map(stepRow)) }),
  );
}

/** In English it is doctor's own line, which has more detail than staff are given elsewhere. */
function findingView(finding) {
  const said = (field) => (language === "en" ? finding[field] : worded(finding, field));
  return notice(...FINDINGS[finding.level], finding.subject && h("strong", `${said("subject")}: `), withCode(said("text")));
}

function stepRow(step, index) {
  const { title, purpose, how, link, isOptional, isPaid } = STEPS[step.name];
  const row = h("li");
  const show = (now) => draw(row, now, view);

  async function check() {
    show({ state: "checking", findings: [] });
    const failed = (error) => ({ state: "unchecked", findings: [{ level: "fault", text: error.message }] });
    show(await post(path`/v1/setup/${step.name}/check`).catch(failed));
  }

  function view({ state, findings }) {
    const [label, tone] = STATES[state === "todo" && isOptional ? "optional" : state];
    const canCheck = step.name !== "first_question" && !["todo", "checking"].includes(state);
    return [
      h(`span.step-number.${tone}`, state === "done" ? icon("check") : index + 1),
      h("div",
        h("div.spread", h("h2", title), badge(label, tone)),
        h("p.muted", purpose),
        how && ["todo", "fault"].includes(state) && h("p", withCode(how)),
        findings.map(findingView),
        h("div.row",
          link && h(state === "todo" ? "a.button.primary" : "a.button", { href: link[0] }, link[1]),
          canCheck && button(t("Try it now"), check),
          canCheck && isPaid && h("small.muted", t("This makes a few small paid calls.")),
        ),
      ),
    ];
  }

  if (step.state === "unchecked" && !isPaid) check();
  else show(step);
  return row;
}
