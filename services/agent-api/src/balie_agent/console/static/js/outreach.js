// Writing to a customer first, with a template.

import { get, path, post } from "./api.js";
import { fill, h, randomKey } from "./dom.js";
import { language, t } from "./i18n.js";
import { noTemplates, templateFields } from "./inbox/templates.js";
import { ask, dialog, field, iconButton, select, toast } from "./ui.js";

/** It appears once the account turns out to have a number to write from. */
export function newConversationButton(signal) {
  const holder = h("div.contents");
  const offer = ({ items }) => items.length && fill(holder, iconButton("plus", t("New conversation"), () => compose(items)));
  get("/v1/senders", {}, signal).then(offer, () => {}); // the list beside it reports an outage
  return holder;
}

/** Each number with its templates. One that cannot list them must not keep the others from use. */
async function usable(senders) {
  const withTemplates = async (sender) => {
    const { items } = await get(path`/v1/${sender.channel}/templates`, { number_id: sender.number_id });
    return { ...sender, templates: items };
  };
  const outcomes = await Promise.allSettled(senders.map(withTemplates));
  const found = outcomes.map(({ value }) => value).filter((sender) => sender?.templates.length);
  const failure = outcomes.find(({ reason }) => reason);
  if (!found.length && failure) throw failure.reason;
  return found;
}

async function compose(all) {
  const title = t("New conversation");
  const senders = await usable(all);
  if (!senders.length) return dialog(title, noTemplates(all[0].channel_title));

  const numbers = senders.map((sender, index) => [index, `${sender.channel_title} ${sender.number_id} (${sender.agent})`]);
  const from = select(numbers, 0, { onchange: showTemplates });
  const message = h("div.contents");
  let key = randomKey(); // it stays until something is changed, so trying again sends once

  function showTemplates() {
    fill(message, templateFields(senders[from.value].templates, language));
  }

  showTemplates();
  const content = h("div.stack", { oninput: () => (key = randomKey()) },
    field(t("Phone"), h("input", { name: "phone", type: "tel", required: true, maxlength: 32, autocomplete: "off", autofocus: true }), t("Only write to people who agreed to it. Add the country code for a number abroad.")),
    field(t("Name"), h("input", { name: "name", maxlength: 200, autocomplete: "off" })),
    all.length > 1 && field(t("Send from"), from),
    message,
    field(t("For the agent"), h("textarea", { name: "context", rows: 2, maxlength: 2000 }), t("Optional: what it should know when they answer. It is not sent, but the agent may repeat it.")),
  );
  ask({ title, content, confirm: t("Send template") }, async ({ phone, name, context }) => {
    const { channel, number_id } = senders[from.value];
    // A number that is copied from a phone's contacts comes with invisible marks and odd hyphens.
    const customer = { phone: phone.replace(/\p{Cf}/gu, "").replace(/\p{Pd}/gu, "-").trim(), name: name.trim() || null };
    const request = { channel, number_id, customer, template: message.firstChild.chosen(), context: context.trim() || null };
    const started = await post("/v1/conversations", request, { "Idempotency-Key": key });
    toast(t("On its way. The bot answers their reply, unless you take over."));
    location.hash = `#/inbox/${started.conversation_id}`;
  });
}
