// What a run did, step by step: searches, model calls, tools and checks.

import { h } from "./dom.js";
import { date, elapsed, number, percent, usd } from "./format.js";
import { plural, t, wordCause } from "./i18n.js";
import { icon } from "./icons.js";
import { reasonName } from "./labels.js";
import { withTables } from "./markdown.js";
import { placeOf, sourceLink } from "./messages.js";
import { badge, meter } from "./ui.js";

const TOOL_RESULTS = {
  ok: [t("OK"), "good"],
  repeated: [t("Repeated"), "neutral"],
  skipped: [t("Skipped"), "neutral"],
  refused: [t("Refused"), "warn"],
  forbidden: [t("Not permitted"), "warn"],
  unknown_tool: [t("No such tool"), "bad"],
  bad_arguments: [t("Bad arguments"), "bad"],
  error: [t("Error"), "bad"],
};
const VERDICTS = {
  strong: [t("Clears the gate"), "good"],
  weak: [t("May be beside the point"), "warn"],
  none: [t("Stopped by the gate"), "bad"],
};

const json = (value) => h("pre", JSON.stringify(value, null, 2));
const folded = (summary, content) => h("details", h("summary", summary), content);

/** The gate's verdict and the passages of one search. */
export function searchResult({ answerable, verdict = answerable ? "strong" : "none", confidence, threshold, weak_threshold: weakThreshold, passages }) {
  const [label, tone] = VERDICTS[verdict];
  const hasThresholds = typeof threshold === "number"; // older runs did not keep them
  const marks = hasThresholds && [weakThreshold, threshold].map((share) => h("span.threshold", { "--share": share }));
  return h("div.search-result",
    h("div.gate",
      badge(label, tone),
      h("div.scale", meter(confidence, t("Confidence"), tone), marks),
      h("span", t("{percent} confidence", { percent: percent(confidence) })),
    ),
    hasThresholds && h("small.muted",
      t("It clears the gate from {strong}, and is stopped under {weak}.", { strong: percent(threshold), weak: percent(weakThreshold) }),
      verdict === "weak" && confidence >= threshold && [" ", t("It was marked down because the passages lack something that the question names.")],
    ),
    passages.map((passage, index) => h("details.passage", { open: index === 0 && verdict !== "none" },
      h("summary", h("span.clipped", placeOf(passage)), passage.lang && badge(passage.lang)),
      h("div.text", { dir: "auto" }, highlighted(passage)),
      h("small.muted", sourceLink({ title: passage.document_id, page: passage.page, url: passage.url }), " · ", t("score {score}", { score: number(passage.score, { maximumFractionDigits: 2 }) })),
    )),
  );
}

function highlighted({ text: whole, excerpt }) {
  const text = whole.replace(/^(#+ .*\n+)+/, ""); // its headings are in the line above
  return withTables(text, (prose) => {
    const start = excerpt && excerpt !== text ? prose.indexOf(excerpt) : -1;
    return start < 0 ? prose : [prose.slice(0, start), h("mark", excerpt), prose.slice(start + excerpt.length)];
  });
}

// Each gives `[symbol, title, content]`.
const STEPS = {
  prompt: (data) => ["settings", [t("Prompt"), h("code", data.model)], [
    folded(t("Instructions"), h("pre", data.system)),
    folded(plural(data.tools.length, "{count} tool", "{count} tools"), json(data.tools)),
    data.cached_passages.length > 0 && folded(t("The whole collection, with no search"), h("ul", data.cached_passages.map((passage) => h("li", placeOf(passage))))),
    data.history.length > 0 && folded(t("Earlier messages"), json(data.history)),
  ]],
  input: (data) => ["message", t("The customer wrote"), [data.texts.map((text) => h("p.text", { dir: "auto" }, text)), data.search && searchResult(data.search)]],
  model(data) {
    const text = data.content.filter((block) => block.type === "text").map((block) => block.text).join("");
    const tools = data.content.filter((block) => block.type === "tool_use").map((block) => block.name);
    const cached = data.usage.cache_read_tokens;
    const isOdd = !["end_turn", "tool_use"].includes(data.stop_reason);
    return ["bot", [t("Model"), isOdd && badge(data.stop_reason === "max_tokens" ? t("Cut off") : t("Stopped early"), "warn")], [
      text && h("div.text", { dir: "auto" }, withTables(text)),
      tools.length > 0 && h("p.muted", t("Calls {tools}", { tools: tools.join(", ") })),
      cached > 0 && h("small.muted", t("{count} tokens read from the cache", { count: number(cached) })),
    ]];
  },
  tool: (data) => ["tool", [h("code", data.name), badge(...(TOOL_RESULTS[data.result] ?? [data.result]))], [
    Object.keys(data.input ?? {}).length > 0 && json(data.input),
    data.search ? searchResult(data.search) : folded(t("Result"), json(data.data)),
  ]],
  judge: (data) => ["approvals", [t("Check"), data.supported ? badge(t("Supported"), "good") : badge(t("Unsupported"), "bad")], h("p.muted", data.reason)],
  probe: () => ["check", t("The model answers again"), null],
  repair: (data) => ["alert", t("Sent back to be rewritten"), h("ul", data.problems.map((problem) => h("li", problem)))],
  error: (data, cause) => ["alert", [t("Call failed"), badge(data.purpose === "judge" ? t("Check") : t("Model"), "bad")], h("p.muted", wordCause(cause) ?? data.message)],
  end: (data, cause) => ["check", t("Ended"), data.reason && h("p.muted", wordCause(cause) ?? reasonName(data.reason))],
};

export function stepView({ kind, data, cause, tokens, cost_usd: cost, created_at: at, runStartedAt, calledAt }) {
  const [symbol, title, content] = STEPS[kind]?.(data, cause) ?? ["runs", kind, json(data)];
  const figures = h("small.step-figures",
    tokens > 0 && h("span", plural(tokens, "{count} token", "{count} tokens"), " · ", usd(cost)),
    calledAt && h("span", t("took {time}", { time: elapsed(calledAt, at) })),
    h("time", { datetime: at, title: date(at, { timeStyle: "medium" }) }, t("at {time}", { time: elapsed(runStartedAt, at) })),
  );
  return h("li.step", h("span.step-symbol", icon(symbol)), h("div", h("div.spread.wraps", h("strong.row", title), figures), content));
}

/**
 * The steps to show, each with the run's start and, for a paid call, its own. An attempt only
 * reserves money; the step after it tells what happened.
 */
export function toldSteps(run, steps) {
  const calledAt = (before) => (before?.kind === "attempt" ? before.created_at : null);
  const timed = steps.map((step, index) => ({ ...step, runStartedAt: run.created_at, calledAt: calledAt(steps[index - 1]) }));
  return timed.filter((step) => step.kind !== "attempt");
}

export function runFigures(run) {
  const figure = (label, value) => h("div", h("dt", label), h("dd", value));
  return h("dl.figures", figure(t("Turns"), number(run.turns_used)), figure(t("Tokens"), number(run.tokens_used)), figure(t("Cost"), usd(run.cost_usd)));
}
