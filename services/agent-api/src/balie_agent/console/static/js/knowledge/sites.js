// Whole websites: adding one, how its sync is going, and what was skipped.

import { get, post, send, withQuery } from "../api.js";
import { h, outsideLink, sync } from "../dom.js";
import { number, relative } from "../format.js";
import { plural, t, worded } from "../i18n.js";
import { live } from "../live.js";
import { ask, badge, button, dialog, field, meter, select, toast } from "../ui.js";

const REASONS = {
  failed: t("Could not be read"),
  empty: t("Empty, or made by JavaScript"),
  missing: t("Not found"),
  limit: t("Past the page limit"),
  robots: t("Forbidden by robots.txt"),
  noindex: t("Marked noindex"),
  excluded: t("Left out by your filters"),
  duplicate: t("A copy of another page"),
  redirected: t("Leads elsewhere"),
  unsupported: t("Neither a web page nor a PDF"),
  deleted: t("Deleted by staff"),
};
const isSyncing = (site) => ["pending", "running"].includes(site.last_job?.status);

export function refreshField(hours) {
  const options = new Map([[0, t("Never")], [24, t("Every day")], [168, t("Every week")]]);
  if (!options.has(hours)) options.set(hours, t("Every {count} hours", { count: number(hours) }));
  return field(t("Read it again"), select([...options], hours, { name: "hours" }));
}

/** An element with an `add` method. `onChange` is called when the documents may have changed. */
export function sites(signal, url, onChange) {
  const element = h("div.jobs", { "aria-live": "polite" });
  let [shown, loaded] = [[], []];
  const refresh = live({
    signal,
    seconds: () => (loaded.some(isSyncing) ? 1.5 : 30),
    load: async () => (loaded = (await get(`${url}/sites`, { limit: 200 })).items),
    show(items) {
      const state = (list) => list.map((site) => [site.pages, site.last_job?.finished_at]).join();
      if (state(items) !== state(shown)) onChange();
      shown = items;
      sync(element, items, (site) => site.url, (site) => siteRow(site, url, refresh));
    },
  });
  element.add = () => editSite(url, null, refresh);
  return element;
}

function editSite(url, site, onSaved) {
  const patterns = (name, label, hint) => field(label, h("textarea", { name, rows: 2, spellcheck: "false" }, site?.[name].join("\n")), hint);
  const content = [
    field(t("Address"), h("input", { name: "url", type: "url", required: true, placeholder: "https://", value: site?.url, readonly: Boolean(site), autofocus: !site }),
      t("Balie reads the pages under this address, and the PDFs that they link to.")),
    refreshField(site ? site.refresh_hours ?? 0 : 24),
    h("details", { open: Boolean(site) },
      h("summary", t("Which pages")),
      h("div.stack",
        patterns("exclude", t("Leave out addresses with"), t("One on each line, such as /blog/")),
        patterns("include", t("Only addresses with"), t("Leave it empty for all pages.")),
        field(t("At most this many pages"), h("input", { name: "max_pages", type: "number", min: 1, max: 10000, required: true, value: site?.max_pages ?? 500 })),
      ),
    ),
  ];
  const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  ask({ title: site ? t("Edit") : t("Add a website"), content, confirm: site ? t("Save") : t("Add") }, ({ url: address, hours, include, exclude, max_pages: most }) =>
    post(`${url}/sites`, { url: address, refresh_hours: Number(hours), include: lines(include), exclude: lines(exclude), max_pages: Number(most) }).then(onSaved));
}

function siteRow(site, url, refresh) {
  const { status, progress, error, finished_at: at } = site.last_job ?? {};
  const skipped = Object.values(progress?.pages_skipped ?? {}).reduce((sum, count) => sum + count, 0);
  const needsALook = ["failed", "empty", "limit"].some((reason) => progress?.pages_skipped[reason]);
  const remove = () => ask(
    { title: t("Remove this website?"), content: h("p.text", t("The agent stops using the pages of {url} at once.", { url: site.url })), confirm: t("Remove"), look: "danger" },
    () => send("DELETE", withQuery(`${url}/sites`, { url: site.url })).then(refresh).then(() => toast(t("Deleted"))),
  );
  return h("div.job.site",
    h("div.spread",
      h("strong.clipped", outsideLink(site.url, site.url)),
      isSyncing(site) ? badge(t("Reading"), "info") : status === "failed" ? badge(t("Failed"), "bad") : badge(t("Searchable"), needsALook ? "warn" : "good"),
    ),
    isSyncing(site) && meter(progress.fraction, t("Reading"), "info"),
    h("small.muted",
      isSyncing(site) && progress.documents_total > 1 ? t("{done} of about {total} pages", { done: number(progress.documents_done), total: number(progress.documents_total) }) : plural(site.pages, "{count} page", "{count} pages"),
      status === "completed" && [" · ", t("{changed} new or changed, {removed} removed", { changed: number(progress.documents_changed), removed: number(progress.documents_removed) })],
      at && [" · ", relative(at)],
    ),
    error && h("p.problem", worded(site.last_job)),
    h("div.row",
      skipped > 0 && button(t("{count} skipped", { count: number(skipped) }), () => showSkipped(progress), { symbol: needsALook && "alert" }),
      !isSyncing(site) && button(t("Read it now"), () => post(`${url}/sites`, { url: site.url }).then(refresh)),
      button(t("Edit"), () => editSite(url, site, refresh)),
      button(t("Remove"), remove),
    ),
  );
}

function showSkipped({ pages_skipped: counts, skipped }) {
  const reasons = Object.keys(REASONS).filter((reason) => counts[reason]);
  dialog(t("Skipped pages"), h("div.stack", reasons.map((reason, index) => {
    const pages = skipped.filter((page) => page.reason === reason);
    return h("details", { open: index === 0 },
      h("summary", `${REASONS[reason]} (${number(counts[reason])})`),
      h("ul.skipped",
        pages.map((page) => h("li", outsideLink(page.url, page.url), page.detail && h("small.muted", worded(page, "detail")))),
        counts[reason] > pages.length && h("li.muted", t("and {count} more", { count: number(counts[reason] - pages.length) })),
      ),
    );
  })), "wide");
}
