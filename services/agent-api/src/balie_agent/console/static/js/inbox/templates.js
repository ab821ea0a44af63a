// Choosing and filling in one of the business's approved templates.

import { get, path, post } from "../api.js";
import { fill, h, randomKey } from "../dom.js";
import { t } from "../i18n.js";
import { ask, dialog, empty, field, select } from "../ui.js";

const PLACEHOLDER = /\{\{\s*([\w.]+)\s*\}\}/g;

export async function pickTemplate(conversation, change) {
  const { items } = await get(path`/v1/conversations/${conversation.id}/templates`);
  const title = t("Pick a template");
  if (!items.length) return dialog(title, empty("file", t("No approved templates"), t("A template appears here once {channel} has approved it.", { channel: conversation.channel_title })));

  const inputs = h("div.stack");
  const preview = h("div.preview.text");
  const preferred = Math.max(0, items.findIndex((template) => template.language.startsWith(conversation.language)));
  const choice = select(items.map((template, index) => [index, `${template.name} (${template.language})`]), preferred, { onchange: showInputs });
  const parameters = () => [...inputs.querySelectorAll("input")].map((input) => input.value.replace(/\s+/g, " ").trim());
  let key;

  function showPreview() {
    key = randomKey();
    const { text, parameter_names: names } = items[choice.value];
    fill(preview, text.replace(PLACEHOLDER, (mark, name) => parameters()[names.indexOf(name)] || mark));
  }

  function showInputs() {
    const input = () => h("input", { required: true, pattern: ".*\\S.*", maxlength: 1024, oninput: showPreview });
    const label = (name) => (/^\d+$/.test(name) ? t("Value {number}", { number: name }) : name);
    fill(inputs, items[choice.value].parameter_names.map((name) => field(label(name), input())));
    showPreview();
  }

  showInputs();
  ask({ title, content: [field(t("Template"), choice), inputs, preview], confirm: t("Send template") }, () => {
    const { name, language } = items[choice.value];
    const reply = { template: { name, language, parameters: parameters() } };
    return change(() => post(path`/v1/conversations/${conversation.id}/messages`, reply, { "Idempotency-Key": key }));
  });
}
