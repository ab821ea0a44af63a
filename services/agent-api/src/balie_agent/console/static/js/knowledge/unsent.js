// Files that the server does not have yet, or refused. They go on while another page is open.

import { upload } from "../api.js";
import { randomKey } from "../dom.js";
import { t, wordCause } from "../i18n.js";
import { tabMemory } from "../preferences.js";
import { toast } from "../ui.js";
import { warnBeforeLeaving } from "../unsaved.js";

const LARGEST_FILE_MB = 50;
const isUploading = (row) => row.status === "uploading";

// A reload loses the files themselves, and a phone does not ask first, so their names are kept.
const asLost = (row) => (isUploading(row) ? { ...row, status: "failed", error: t("Not sent: the page was closed or reloaded first. Add the file again.") } : row);
let rows = (tabMemory.get("unsent-files") ?? []).map(asLost);
warnBeforeLeaving(() => rows.some(isUploading));

/** Tells of `change`, and of `sent` and `refused` with a `detail`. */
export const unsentEvents = new EventTarget();
const tell = (name, detail) => unsentEvents.dispatchEvent(new CustomEvent(name, { detail, cancelable: true }));

function keep(kept) {
  rows = kept;
  tabMemory.set("unsent-files", rows);
  tell("change");
}

/** They have the shape of jobs. `after` is the newest job that there was when one was chosen. */
export const unsentFiles = (url) => rows.filter((row) => row.url === url);
export const forgetUnsent = (id) => keep(rows.filter((row) => row.id !== id));

export async function sendFiles(url, files, fields, after) {
  const queue = files.map((file) => [file, { id: randomKey(), url, after, kind: "file", source: file.name, status: "uploading", progress: { fraction: 0 } }]);
  const isTriedAgain = (row) => row.url === url && !isUploading(row) && files.some((file) => file.name === row.source);
  keep([...rows.filter((row) => !isTriedAgain(row)), ...queue.map(([, row]) => row)]);
  for (const [file, row] of queue) {
    try {
      if (file.size > LARGEST_FILE_MB * 1024 * 1024) throw new Error(wordCause({ code: "file_too_large", params: { megabytes: LARGEST_FILE_MB } }));
      const job = await upload(`${url}/files`, file, fields, (fraction) => Object.assign(row.progress, { fraction }) && tell("change"));
      forgetUnsent(row.id);
      tell("sent", { url, job, file });
    } catch (error) {
      Object.assign(row, { status: "failed", error: error.message });
      keep(rows);
      if (tell("refused", row)) toast(`${row.source}: ${row.error}`, "bad"); // unless its row is on show
    }
  }
}
