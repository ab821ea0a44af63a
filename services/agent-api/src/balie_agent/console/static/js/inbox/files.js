// The photos and files that wait in the composer until staff press Send.

import { get, path, upload } from "../api.js";
import { fill, h, randomKey } from "../dom.js";
import { bytes } from "../format.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { iconButton, toast } from "../ui.js";
import { warnBeforeLeaving } from "../unsaved.js";

const LONGEST_SIDE = 2560;
/** By conversation, so that a look at another one drops nothing. */
const chosen = new Map();
warnBeforeLeaving(() => [...chosen.values()].some((waiting) => waiting.size));

export function fileTray(id, onChange) {
  const url = path`/v1/conversations/${id}`;
  const waiting = chosen.get(id) ?? chosen.set(id, new Set()).get(id);
  const list = h("div.row");
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => element.add(picker.files).finally(() => (picker.value = "")) });
  const element = h("div.file-tray", list, picker);

  function show() {
    fill(list, [...waiting].map((entry) => h("span.attachment",
      icon("file"),
      h("span.clipped", entry.file.name),
      entry.progress ?? h("small", bytes(entry.file.size)),
      !entry.progress && iconButton("close", t("Remove {name}", { name: entry.file.name }), () => waiting.delete(entry) && show()),
    )));
    onChange();
  }

  element.count = () => waiting.size;
  element.choose = () => picker.click();
  element.add = async (given) => {
    const files = [...given];
    if (!files.length) return;
    try {
      const { items: limits } = await get(`${url}/file-limits`);
      for (const file of files) waiting.add({ file: await fitted(file, limits), key: randomKey() });
    } catch (error) {
      toast(error.message, "bad");
    }
    show();
  };
  /** The caption goes with the first. What has not gone stays, and keeps its key for a next try. */
  element.send = async (caption, onCaptionSent) => {
    for (const [index, entry] of [...waiting].entries()) {
      if (!waiting.has(entry)) continue;
      const text = index ? "" : caption;
      if (text !== (entry.text ?? text)) entry.key = randomKey();
      Object.assign(entry, { text, progress: h("progress", { "aria-label": t("Sending") }) });
      show();
      try {
        await upload(`${url}/files`, entry.file, { text }, (share) => entry.progress?.setAttribute("value", share), { "Idempotency-Key": entry.key });
        waiting.delete(entry);
        if (!index) onCaptionSent();
      } finally {
        entry.progress = null;
        show();
      }
    }
  };
  show();
  return element;
}

/** A photo that the channel would refuse for its size or format becomes a JPEG that it takes. */
async function fitted(file, limits) {
  const takes = (pattern) => pattern === "*/*" || pattern === file.type || pattern === file.type.replace(/\/.*/, "/*");
  const limit = limits.find((each) => each.media_types.some(takes));
  if (file.size <= limit?.max_bytes) return file;
  const photo = file.type.startsWith("image/") && (await asJpeg(file).catch(() => null));
  if (photo) return photo;
  const most = limit?.max_bytes ?? Math.max(...limits.map((each) => each.max_bytes));
  if (file.size > most) throw new Error(t("{name} is over the limit of {size} MB.", { name: file.name, size: most / 2 ** 20 }));
  return file; // browsers disagree on the names of types, so the server decides
}

async function asJpeg(file) {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext("2d");
  context.fillStyle = "white"; // in place of what was transparent
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const content = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
  return new File([content], `${file.name.replace(/\.\w+$/, "")}.jpg`, { type: content.type });
}
