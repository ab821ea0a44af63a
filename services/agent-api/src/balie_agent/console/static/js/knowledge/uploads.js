// Adding files and web pages, with the progress or failure of each.

import { get, path, post, send } from "../api.js";
import { h, sync } from "../dom.js";
import { percent, relative } from "../format.js";
import { plural, t, worded } from "../i18n.js";
import { icon } from "../icons.js";
import { live } from "../live.js";
import { ask, badge, button, field, iconButton, meter } from "../ui.js";
import { refreshField } from "./sites.js";
import { forgetUnsent, sendFiles, unsentEvents, unsentFiles } from "./unsent.js";

const FAILURE_SHOWN_MILLISECONDS = 7 * 24 * 3600_000;
const isOpen = (job) => ["uploading", "pending", "running"].includes(job.status);
const stem = (job) => job.source?.replace(/\.\w+$/, "");
const needsOtherFormat = (job) => ["file_type", "file_password_or_old"].includes(job.error_cause?.params.cause?.code);

/** A failure is no news once the source was tried again, or saved in a format that could be read. */
const mends = (later, job) => later.source === job.source || (needsOtherFormat(job) && stem(later) === stem(job));
const isRecent = (job) => Date.now() - new Date(job.finished_at) < FAILURE_SHOWN_MILLISECONDS;

/** An element with the methods `addUrl` and `replace`. `onFinished` is called whenever a job ends. */
export function uploads(signal, url, onFinished) {
  const watched = new Set(); // jobs seen under way, whose success is worth showing
  const sent = new Map(); // files by job, to send again if one turns out to be a new version
  const dismissed = new Set(); // hidden at once, before the server has heard
  let jobs = []; // the newest first, and their ids sort by time
  let newest;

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
      jobs = items.filter((job) => job.kind !== "site");
      newest = items[0]?.id ?? "";
      jobs.filter(isOpen).forEach((job) => watched.add(job.id));
      if (items.some((job) => wasOpen.includes(job.id) && !isOpen(job))) onFinished();
      show();
    },
  });

  function show() {
    const isMended = (job, after) => job.status === "failed" && jobs.some((later) => later.id > after && mends(later, job));
    const isLatest = (job) => jobs.find((other) => other.source === job.source) === job;
    const isNews = (job) => (job.status === "failed" ? isRecent(job) && !isMended(job, job.id) : watched.has(job.id) && isLatest(job));
    const unsent = unsentFiles(url).filter((row) => !isMended(row, row.after));
    const shown = [...unsent, ...jobs.filter((job) => isNews(job) && !dismissed.has(job.id) && !unsent.some((row) => row.source === job.source))];
    sync(list, shown, (job) => job.id, (job) => jobRow(job, dismiss, sent.has(job.id) && ((fields) => sendAgain(job, fields))));
  }

  /** A failure goes for the whole team. */
  async function dismiss(id) {
    dismissed.add(id);
    forgetUnsent(id);
    if (jobs.find((job) => job.id === id)?.status !== "failed") return;
    await send("DELETE", url + path`/jobs/${id}`).catch((error) => error.status === 404 || Promise.reject(error));
  }

  function sendAgain({ id }, fields) {
    return Promise.all([dismiss(id), add([sent.get(id)], fields)]);
  }

  function dragged(event) {
    event.preventDefault();
    zone.classList.toggle("is-over", event.type === "dragover");
    if (event.type === "drop") add([...event.dataTransfer.files]);
  }

  function follow(job) {
    watched.add(job.id);
    jobs = [{ ...job, status: "pending" }, ...jobs.filter(({ id }) => id !== job.id)];
    show();
    return refresh();
  }

  function add(files, fields = { if_similar: "ask" }) {
    picker.value = "";
    return sendFiles(url, files, fields, newest);
  }

  const listen = (name, act) => unsentEvents.addEventListener(name, (event) => event.detail.url === url && act(event), { signal });
  listen("sent", ({ detail: { job, file } }) => sent.set(job.id, file) && follow(job));
  listen("refused", (event) => event.preventDefault());
  unsentEvents.addEventListener("change", show, { signal });
  show();

  element.addUrl = () => {
    const content = [
      field(t("Address"), h("input", { name: "url", type: "url", required: true, placeholder: "https://", autofocus: true })),
      refreshField(24),
    ];
    ask({ title: t("Add a web page"), content, confirm: t("Add") }, ({ url: address, hours }) => post(`${url}/urls`, { url: address, refresh_hours: Number(hours) }).then(follow));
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
