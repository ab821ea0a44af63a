// Choosing and filling in one of the business's approved WhatsApp templates.

import { get, path, post } from "../api.js";
import { fill, h, randomKey } from "../dom.js";
import { t } from "../i18n.js";
import { ask, dialog, empty, field, select } from "../ui.js";

const PLACEHOLDER = /\{\{(\d+)\}\}/g;

export async function pickTemplate(conversation, change) {
  const { items } = await get("/v1/whatsapp/templates", { number_id: conversation.number_id });
  const title = t("Pick a template");
  if (!items.length) return dialog(title, empty("file", t("No approved templates"), t("Create one in WhatsApp Manager. It appears here once Meta has approved it.")));

  const inputs = h("div.stack");
  const preview = h("div.preview.text");
  const preferred = Math.max(0, items.findIndex((template) => template.language.startsWith(conversation.language)));
  const choice = select(items.map((template, index) => [index, `${template.name} (${template.language})`]), preferred, { onchange: showInputs });
  const parameters = () => [...inputs.querySelectorAll("input")].map((input) => input.value.replace(/\s+/g, " ").trim());
  let key;

  function showPreview() {
    key = randomKey();
    fill(preview, items[choice.value].text.replace(PLACEHOLDER, (mark, number) => parameters()[number - 1] || mark));
  }

  function showInputs() {
    const input = () => h("input", { required: true, pattern: ".*\\S.*", maxlength: 1024, oninput: showPreview });
    fill(inputs, Array.from({ length: items[choice.value].parameter_count }, (_, index) => field(t("Value {number}", { number: index + 1 }), input())));
    showPreview();
  }

  showInputs();
  ask({ title, content: [field(t("Template"), choice), inputs, preview], confirm: t("Send template") }, () => {
    const { name, language } = items[choice.value];
    const reply = { text: preview.textContent || null, template: { name, language, parameters: parameters() } };
    return change(() => post(path`/v1/conversations/${conversation.id}/messages`, reply, { "Idempotency-Key": key }));
  });
}
