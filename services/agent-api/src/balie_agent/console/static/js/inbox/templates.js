// Choosing and filling in one of the business's approved templates.

import { get, path, post } from "../api.js";
import { fill, h, randomKey } from "../dom.js";
import { t } from "../i18n.js";
import { ask, dialog, empty, field, select } from "../ui.js";

const PLACEHOLDER = /\{\{\s*([\w.]+)\s*\}\}/g;

export const noTemplates = (channel) => empty("file", t("No approved templates"), t("A template appears here once {channel} has approved it.", { channel }));

/** The choice, its values and a preview. `chosen()` gives the template as the API takes it. */
export function templateFields(templates, preferredLanguage) {
  const inputs = h("div.stack");
  const preview = h("div.preview.text");
  const preferred = Math.max(0, templates.findIndex((template) => template.language.startsWith(preferredLanguage)));
  const choice = select(templates.map((template, index) => [index, `${template.name} (${template.language})`]), preferred, { onchange: showInputs });
  const parameters = () => [...inputs.querySelectorAll("input")].map((input) => input.value.replace(/\s+/g, " ").trim());

  function showPreview() {
    const { text, parameter_names: names } = templates[choice.value];
    fill(preview, text.replace(PLACEHOLDER, (mark, name) => parameters()[names.indexOf(name)] || mark));
  }

  function showInputs() {
    const input = () => h("input", { required: true, pattern: ".*\\S.*", maxlength: 1024, oninput: showPreview });
    const label = (name) => (/^\d+$/.test(name) ? t("Value {number}", { number: name }) : name);
    fill(inputs, templates[choice.value].parameter_names.map((name) => field(label(name), input())));
    showPreview();
  }

  showInputs();
  const element = h("div.stack", field(t("Template"), choice), inputs, preview);
  element.chosen = () => {
    const { name, language } = templates[choice.value];
    return { name, language, parameters: parameters() };
  };
  return element;
}

export async function pickTemplate(conversation, change) {
  const url = path`/v1/conversations/${conversation.id}`;
  const { items } = await get(`${url}/templates`);
  const title = t("Pick a template");
  if (!items.length) return dialog(title, noTemplates(conversation.channel_title));

  const content = templateFields(items, conversation.language);
  let key = randomKey();
  content.addEventListener("input", () => (key = randomKey()));
  ask({ title, content, confirm: t("Send template") }, () => change(() => post(`${url}/messages`, { template: content.chosen() }, { "Idempotency-Key": key })));
}
