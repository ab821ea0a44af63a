// Chat as a customer, and see beside each reply how it came about.

import { loadDraft } from "../agent/draft.js";
import { askInTrial, restartTrial, trialChat } from "../agent/trial-chat.js";
import { consequences } from "../agent/trials.js";
import { get, path, post, session } from "../api.js";
import { draw, fill, h, randomKey } from "../dom.js";
import { elapsed, usd } from "../format.js";
import { plural, t } from "../i18n.js";
import { runBadge } from "../labels.js";
import { live, panel } from "../live.js";
import { bubble, showMessages } from "../messages.js";
import { tabMemory } from "../preferences.js";
import { runFigures, stepView, toldSteps } from "../trace.js";
import { ask, button, dialog, empty, field, iconButton, notice, segmented, select } from "../ui.js";

const MEMORY = "playground";
const SEEN_BY_CUSTOMER = (message) => !["note", "cancelled"].includes(message.status);

export function playgroundPage({ signal, query }) {
  async function load() {
    const [agents, customers] = await Promise.all([get("/v1/agents"), get("/v1/playground/customers")]);
    const drafts = session.member.role === "admin" ? await Promise.all(agents.items.map(({ name }) => loadDraft(name))) : [];
    return { agents: agents.items, customers: customers.items, drafts };
  }
  return panel({ signal, load, render: (data) => playground(signal, data, query.get("trial")) });
}

/** `agentToTry` starts a new trial of that agent. */
function playground(signal, { agents, customers, drafts }, agentToTry) {
  const state = tabMemory.get(MEMORY) ?? { customer: customers[0] ?? null, conversationId: null };
  if (agentToTry) {
    tabMemory.set(MEMORY, Object.assign(state, { isTrial: true, agent: agentToTry, conversationId: null }));
    history.replaceState(null, "", "#/playground");
    restartTrial();
  }
  const draft = () => drafts.find((each) => each.agent === state.agent);
  if (!agents.some((agent) => agent.name === state.agent)) Object.assign(state, { agent: agents[0].name, conversationId: null });
  let [runs, chosen, key] = [[], null, randomKey()];

  const list = h("div.messages.as-customer", { role: "log", "aria-label": t("Messages") });
  const [controls, status, intro] = [h("header.chat-header"), h("div.chat-context"), h("div.contents")];
  const scroller = h("div.scroller", intro, list);
  const trace = h("aside.trace", { "aria-label": t("How the reply came about") });
  const box = h("textarea", { rows: 1, maxlength: 8000, placeholder: t("Write as the customer"), "aria-label": t("Message"), oninput: () => (key = randomKey()), onkeydown });
  const submit = iconButton("send", t("Send"), sendText, { look: "primary.square" });
  const isBusy = () => runs.some((run) => !run.ended_at);

  const refresh = live({
    signal,
    seconds: () => (isBusy() ? 0.3 : 3),
    async load() {
      if (state.isTrial) return trialChat(chosen);
      const id = state.conversationId;
      if (!id) return { runs: [], messages: [], steps: [] };
      // Runs first: once one has ended, the messages read after it hold its reply.
      const { items } = await get("/v1/runs", { conversation_id: id });
      const run = items.find((each) => each.id === chosen) ?? items[0];
      const url = path`/v1/conversations/${id}`;
      const [conversation, messages, steps] = await Promise.all([get(url), get(`${url}/messages`, { limit: 200 }), run && get(path`/v1/runs/${run.id}/steps`)]);
      return { runs: items, run, conversation, messages: messages.items.filter(SEEN_BY_CUSTOMER), steps: steps?.items ?? [] };
    },
    show(data) {
      runs = data.runs;
      draw(intro, !data.messages.length && [state.customer, state.agent, state.isTrial], (isNew) => isNew && welcome());
      draw(status, [state.isTrial, state.agent, data.conversation?.state], () => (state.isTrial ? trialNotice() : personNotice(data.conversation?.state ?? "bot")));
      draw(trace, [data.run, data.steps], traceView);
      const rows = data.messages.map((message) => {
        const run = message.author !== "customer" && runs.find((each) => each.id === message.run_id);
        return { ...message, run, isChosen: run && run === data.run };
      });
      list.classList.toggle("is-typing", isBusy());
      showMessages(scroller, list, rows, render);
    },
    onError: (error) => error.status === 404 && restart({}),
  });

  function restart(changes) {
    tabMemory.set(MEMORY, Object.assign(state, { conversationId: null }, changes));
    chosen = null;
    restartTrial();
    showControls();
    box.focus();
    return refresh();
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit.click();
  }

  async function sendText() {
    const input = box.value.trim();
    if (!input) return;
    if (state.isTrial) return tryText(input);
    const body = { input, agent: state.agent, customer: state.customer, conversation_id: state.conversationId };
    const run = await post("/v1/runs", body, { "Idempotency-Key": `${key}-${state.conversationId}` });
    if (box.value.trim() === input) box.value = "";
    [chosen, key] = [null, randomKey()];
    tabMemory.set(MEMORY, Object.assign(state, { conversationId: run.conversation_id }));
    await refresh();
    scroller.scrollTop = scroller.scrollHeight;
  }

  async function tryText(input) {
    if (isBusy()) return;
    [box.value, chosen] = ["", null];
    try {
      await askInTrial(state, draft(), input, refresh);
    } catch (error) {
      box.value ||= input;
      throw error;
    } finally {
      await refresh();
      scroller.scrollTop = scroller.scrollHeight;
    }
  }

  function showControls() {
    const isListed = customers.some((customer) => JSON.stringify(customer) === JSON.stringify(state.customer));
    const people = [...customers, ...(state.customer && !isListed ? [state.customer] : []), null];
    const options = people.map((person, index) => [index, person ? person.name || person.phone || person.email : t("Anonymous visitor")]);
    const current = people.findIndex((person) => JSON.stringify(person) === JSON.stringify(state.customer));
    const onchange = ({ target }) => (target.value === "other" ? typeCustomer() : restart({ customer: people[target.value] }));
    fill(controls,
      h("h1", t("Playground")),
      h("div.row.chat-actions",
        segmented(t("Kind of chat"), [[false, t("Real")], [true, t("Trial")]], Boolean(state.isTrial), (isTrial) => restart({ isTrial })),
        select([...options, ["other", t("Someone else…")]], current, { "aria-label": t("Customer"), onchange }),
        agents.length > 1 && select(agents.map(({ name }) => [name, name]), state.agent, { "aria-label": t("Agent"), onchange: ({ target }) => restart({ agent: target.value }) }),
        button(t("New chat"), () => restart({}), { symbol: "plus" }),
      ),
    );
  }

  function typeCustomer() {
    showControls();
    const content = [
      field(t("Name"), h("input", { name: "name", autofocus: true, required: true })),
      field(t("Phone"), h("input", { name: "phone", type: "tel", pattern: "\\+.*", placeholder: "+55 11 95555-0101" }), t("With + and the country code. The agent sees the orders of this phone or e-mail.")),
      field(t("E-mail"), h("input", { name: "email", type: "email" })),
    ];
    ask({ title: t("Chat as someone else"), content, confirm: t("Start") }, ({ name, phone, email }) => restart({ customer: { name, phone: phone || null, email: email || null } }));
  }

  function welcome() {
    const agent = agents.find((each) => each.name === state.agent);
    const examples = [t("How long do I have to return a product?"), agent.model && t("Where is my order?"), t("I want to talk to a person")];
    const tryExample = (text) => {
      [box.value, key] = [text, randomKey()];
      return sendText();
    };
    const withModel = state.isTrial
      ? t("The agent answers on {model}, and says what it would have done.", { model: agent.model })
      : t("This is the real agent, on {model}. Its actions are real too: a refund here is a refund.", { model: agent.model });
    const mode = agent.model
      ? withModel
      : t("No language model is set up, so the agent quotes your documents or calls a person.");
    const title = state.customer?.name ? t("You are {name}", { name: state.customer.name }) : t("You are a customer");
    return empty("playground", title, mode, h("div.examples", examples.map((text) => text && button(text, () => tryExample(text)))));
  }

  function trialNotice() {
    const count = draft()?.fields.length;
    return notice("plain", "playground", t("A trial makes no refund, calls nobody and counts in no report."), " ",
      count > 0 && h("a", { href: "#/settings" }, plural(count, "It uses your {count} unsaved change.", "It uses your {count} unsaved changes.")),
    );
  }

  function personNotice(held) {
    if (held === "bot") return null;
    const text = held === "waiting" ? t("This customer now waits for a person.") : t("A person has taken over, so the bot is silent.");
    return notice("warn", "team", text, " ", h("a", { href: `#/inbox/${state.conversationId}` }, t("Open in the Inbox")));
  }

  function render({ run, isChosen, ...message }) {
    const inspect = async () => {
      chosen = run.id;
      await refresh();
      // A narrow screen hides the panel. It is also gone if they have left the page meanwhile.
      if (trace.isConnected && !trace.offsetParent) dialog(t("How the reply came about"), h("div.stack", [...trace.cloneNode(true).children]), "wide");
    };
    const label = run && run.ended_at && [t("Details"), elapsed(run.created_at, run.ended_at), run.tokens_used > 0 && usd(run.cost_usd)].filter(Boolean).join(" · ");
    const tools = label && button(label, inspect, { look: "chip", "aria-pressed": String(isChosen) });
    const element = bubble(state.conversationId, { ...message, status: message.status === "sent" ? "received" : message.status }, { tools });
    if (run?.actions) element.querySelector("footer").before(h("div.consequences", consequences(run)));
    return element;
  }

  showControls();
  return h("div.playground", h("div.chat", controls, scroller, status, h("div.composer", h("div.writing.inline", box, submit))), trace);
}

function traceView([run, steps]) {
  if (!run) return empty("runs", t("How the reply came about"), t("The passages found, the gate’s confidence, each tool call and the cost appear here."));
  return [
    h("div.spread", h("h2", t("How the reply came about")), runBadge(run)),
    runFigures(run),
    h("ol.steps", toldSteps(run, steps).filter((step) => step.kind !== "prompt" || step.data.cached_passages.length > 0).map(stepView)),
    run.conversation_id && h("a", { href: `#/runs/${run.id}` }, t("Open the whole run")),
  ];
}
