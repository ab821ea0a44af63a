// Adding files and web pages, with the progress or failure of each.

import { get, post, upload } from "../api.js";
import { h, randomKey, sync } from "../dom.js";
import { percent, relative } from "../format.js";
import { plural, t, worded } from "../i18n.js";
import { icon } from "../icons.js";
import { live } from "../live.js";
import { preference, setPreference } from "../preferences.js";
import { ask, badge, button, field, iconButton, meter } from "../ui.js";
import { refreshField } from "./sites.js";

const LARGEST_FILE_MB = 50;
const DISMISSALS_KEPT = 100;
const isOpen = (job) => ["uploading", "pending", "running"].includes(job.status);

/** An element with the methods `addUrl` and `replace`. `onFinished` is called whenever a job ends. */
export function uploads(signal, url, onFinished) {
  const own = new Map(); // files that the server does not have yet, or refused
  const watched = new Set(); // jobs seen under way, whose success is worth showing
  const sent = new Map(); // files by job, to send again if one turns out to be a new version
  let jobs = [];
  const dismissed = () => JSON.parse(preference("dismissed-jobs") ?? "[]");

  const list = h("div.jobs", { "aria-live": "polite" });
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => add([...picker.files]) });
  const zone = h("div.drop-zone", { ondragover: dragged, ondragleave: dragged, ondrop: dragged },
    icon("upload"),
    h("div", h("strong", t("Drop files here")), h("small.muted", t("PDF, Office, OpenDocument, CSV, HTML, Markdown or text. A file replaces one of the same name."))),
    button(t("Choose files"), () => picker.click(), { look: "primary" }),
    picker,
  );
  const element = h("div.contents", zone, list);

  const refresh = live({
    signal,
    seconds: () => (jobs.some(isOpen) ? 0.7 : 10),
    load: () => get(`${url}/jobs`, { limit: 100 }),
    show({ items }) {
      const wasOpen = jobs.filter(isOpen).map((job) => job.id);
      // Only a source's newest job counts: a failure that a later upload mended is no news.
      jobs = items.filter((job, index) => job.kind !== "site" && items.findIndex((other) => other.source === job.source) === index);
      jobs.filter(isOpen).forEach((job) => watched.add(job.id));
      if (items.some((job) => wasOpen.includes(job.id) && !isOpen(job))) onFinished();
      show();
    },
  });

  function show() {
    const hidden = dismissed();
    const shown = [...own.values(), ...jobs.filter((job) => watched.has(job.id) || job.status === "failed")];
    sync(list, shown.filter((job) => !hidden.includes(job.id)), (job) => job.id, (job) => jobRow(job, dismiss, sent.has(job.id) && ((fields) => sendAgain(job, fields))));
  }

  function dismiss(id) {
    setPreference("dismissed-jobs", JSON.stringify([id, ...dismissed()].slice(0, DISMISSALS_KEPT)));
    show();
  }

  function sendAgain({ id }, fields) {
    dismiss(id);
    return add([sent.get(id)], fields);
  }

  function dragged(event) {
    event.preventDefault();
    zone.classList.toggle("is-over", event.type === "dragover");
    if (event.type === "drop") add([...event.dataTransfer.files]);
  }

  function follow(job) {
    watched.add(job.id);
    jobs.unshift({ ...job, status: "pending" });
    show();
    return refresh();
  }

  async function add(files, fields = { if_similar: "ask" }) {
    picker.value = "";
    const queue = files.map((file) => [file, { id: randomKey(), source: file.name, status: "uploading", progress: { fraction: 0 } }]);
    for (const [, row] of queue) own.set(row.id, row);
    show();
    for (const [file, row] of queue) {
      try {
        if (file.size > LARGEST_FILE_MB * 1024 * 1024) throw new Error(t("The file is over the limit of {size} MB.", { size: LARGEST_FILE_MB }));
        const job = await upload(`${url}/files`, file, fields, (fraction) => Object.assign(row.progress, { fraction }) && show());
        own.delete(row.id);
        sent.set(job.id, file);
        follow(job);
      } catch (error) {
        Object.assign(row, { status: "failed", error: error.message });
        show();
      }
    }
  }

  element.addUrl = () => {
    const content = [
      field(t("Address"), h("input", { name: "address", type: "url", required: true, placeholder: "https://", autofocus: true })),
      refreshField(24),
    ];
    ask({ title: t("Add a web page"), content, confirm: t("Add") }, ({ address, hours }) => post(`${url}/urls`, { url: address, refresh_hours: Number(hours) }).then(follow));
  };
  element.replace = (old, file) => add([file], { id: old.source ?? old.id, ...(old.metadata.audience === "staff" && { metadata: '{"audience": "staff"}' }) });
  return element;
}

/** The upload was held back, and nothing of it is stored yet. */
function versionQuestion(job, dismiss, sendAgain) {
  const earlier = job.progress.looks_like;
  return h("div.job",
    h("div.spread", h("strong.clipped", job.source), h("div.row.whole", badge(t("Not added yet"), "warn"), iconButton("close", t("Dismiss"), () => dismiss(job.id)))),
    h("p.text", t("This looks like a new version of {id}. If both are kept, customers may be told what the old one says.", { id: earlier.join(", ") })),
    sendAgain
      ? h("div.row",
        earlier.map((id) => button(earlier.length > 1 ? t("Replace {id}", { id }) : t("Replace it"), () => sendAgain({ id }), { look: "primary" })),
        button(t("Keep both"), () => sendAgain({})))
      : h("small.muted", t("Add the file again to choose.")),
  );
}

function jobRow(job, dismiss, sendAgain) {
  const { status, progress } = job;
  if (status === "failed" && progress.looks_like?.length) return versionQuestion(job, dismiss, sendAgain);
  const [label, tone] = {
    uploading: [t("Uploading"), "info"],
    pending: [t("Queued"), "neutral"],
    running: [t("Indexing"), "info"],
    completed: [t("Searchable"), "good"],
    failed: [t("Failed"), "bad"],
    cancelled: [t("Cancelled"), "neutral"],
  }[status];
  return h("div.job",
    h("div.spread",
      h("strong.clipped", job.source ?? t("All documents")),
      h("div.row.whole",
        status === "completed" && h("small.muted", plural(job.document_ids.length, "{count} document", "{count} documents")),
        status === "failed" && job.finished_at && h("small.muted", relative(job.finished_at)),
        badge(isOpen(job) && progress.fraction ? `${label} ${percent(progress.fraction)}` : label, tone),
        !isOpen(job) && iconButton("close", t("Dismiss"), () => dismiss(job.id)),
      ),
    ),
    isOpen(job) && meter(progress.fraction, label, "info"),
    job.error && h("p.problem", worded(job)),
  );
}
