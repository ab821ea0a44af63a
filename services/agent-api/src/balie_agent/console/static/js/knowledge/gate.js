// A collection's gate: its state, and fitting it to the questions that staff have marked.

import { get, path, post, send, session } from "../api.js";
import { h } from "../dom.js";
import { dateTime, number, percent } from "../format.js";
import { plural, t } from "../i18n.js";
import { panel } from "../live.js";
import { ask, badge, button, dialog, facts, meter, notice, toast } from "../ui.js";

const STATES = {
  calibrated: [t("Calibrated"), "good", t("It was fitted to your own questions.")],
  default: [t("Not calibrated"), "neutral", t("It can do better once it is fitted to your own questions. Star them in the Inbox.")],
  stale: [t("Out of date"), "bad", t("The models or the chunk size changed, so the default gate is in use until you calibrate again.")],
  rough: [t("Too few questions"), "warn", t("It was fitted to too few questions, so it may refuse more than the default does. Mark more, or go back to the default.")],
};

/** A `panel`. */
export function gateCard(signal, name) {
  const url = path`/v1/knowledge/${name}`;
  const element = panel({
    signal,
    seconds: 30,
    load: () => Promise.all([get("/v1/knowledge").then(({ items }) => items.find((each) => each.name === name)), get(`${url}/marks`)]),
    render: ([collection, marks]) => collection && card(collection, marks, url, element.refresh),
  });
  return element;
}

function card({ gate, documents, chunks, status: indexing }, marks, url, refresh) {
  const { status, report, calibrated_at: at } = gate;
  const [label, tone, advice] = STATES[status === "calibrated" && !report.enough_examples ? "rough" : status];
  const marked = marks.answerable.marked + marks.unanswerable.marked;
  const reset = () => ask(
    { title: t("Go back to the default gate?"), content: h("p", t("Your marks are kept, so you can calibrate again.")), confirm: t("Use the default") },
    () => send("DELETE", `${url}/calibration`).then(refresh),
  );
  return h("section.card",
    h("div.spread", h("h2", t("Gate")), badge(label, tone)),
    h("p.muted", t("The gate decides when the documents answer a question."), " ", advice),
    status === "calibrated" && facts([[t("Fitted"), at && dateTime(at)], ...rates(report)]),
    count(t("Marked as answerable"), marks.answerable),
    count(t("Marked as unanswerable"), marks.unanswerable),
    h("div.row",
      session.member.role === "admin"
        ? [marked > 0 && button(t("Calibrate"), () => calibrate(url, marked, refresh), { look: "primary" }), status !== "default" && button(t("Use the default"), reset)]
        : h("small.muted", t("An admin can calibrate it.")),
      h("a", { href: "#/gaps/golden" }, t("Golden set")),
    ),
    h("small.muted",
      plural(documents, "{count} document", "{count} documents"), " · ", plural(chunks, "{count} chunk", "{count} chunks"),
      indexing === "reembedding" && [" · ", t("being indexed again")],
    ),
  );
}

function count(label, { marked, needed }) {
  return h("div.spend",
    h("small.spread", h("span", label), h("span.muted", t("{marked} of {needed} needed", { marked: number(marked), needed: number(needed) }))),
    meter(marked / needed, label, marked < needed ? "info" : "good"),
  );
}

function rates({ coverage, false_accepts: falseAccepts }) {
  const rate = (share) => share && `${percent(share.value)} (${share.count} / ${share.total})`;
  return [[t("Answerable, and passed"), rate(coverage)], [t("Unanswerable, yet passed"), rate(falseAccepts)]];
}

async function calibrate(url, marked, refresh) {
  const report = await post(`${url}/calibrate`, {});
  const unused = marked - report.answerable - report.unanswerable;
  const used = [
    h("p", t("It used {answerable} answerable and {unanswerable} unanswerable questions.", { answerable: number(report.answerable), unanswerable: number(report.unanswerable) })),
    unused > 0 && h("p.muted", t("Left out: {count}. They repeat another question, or are a document’s wording, which passes whatever the gate is.", { count: number(unused) })),
    report.fitted && facts(rates(report)),
  ];
  const tooFew = (text) => [notice("warn", "alert", text), used];
  await refresh();
  if (report.applied) dialog(t("Calibrated"), h("div.stack", used));
  else if (!report.fitted) dialog(t("Nothing was changed"), h("div.stack", tooFew(t("There are too few marked questions to fit a gate."))));
  else {
    const content = tooFew(t("There are too few marked questions to rely on. A gate that is fitted to so few often refuses more than the default does."));
    ask({ title: t("Nothing was changed"), content, confirm: t("Apply it anyway"), look: "plain" }, () =>
      post(`${url}/calibrate`, { force: true }).then(refresh).then(() => toast(t("Applied"))));
  }
}
