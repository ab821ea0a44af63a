// The banner above every page: what is wrong right now, and what to do about it.

import { session } from "./api.js";
import { h } from "./dom.js";
import { dateTime } from "./format.js";
import { plural, t, worded } from "./i18n.js";
import { icon } from "./icons.js";

const IS_NARROW = matchMedia("(max-width: 760px)");

// `state` stands in for "Answering" beside an agent. `link` is `[address, label, role]`.
const KINDS = {
  no_worker: () => ({
    title: t("Messages are waiting, and no worker is taking them."),
    advice: t("Nothing is lost. Ask whoever runs Balie to start `balie worker`, or to look at its log."),
    state: t("Not running"),
  }),
  token_expired: ({ place }) => ({
    title: t("The WhatsApp access token of number {place} has expired.", { place }),
    advice: t("No reply leaves, not even your own. Create a system user’s token in Meta’s business settings, put it in `BALIE_WHATSAPP_ACCESS_TOKEN` or balie.yaml, and restart Balie. What waits is then sent."),
    state: t("Cut off from WhatsApp"),
    hidesError: true,
  }),
  channel_on_hold: ({ place }) => ({
    title: t("WhatsApp refuses every reply from number {place}.", { place }),
    advice: t("Mend that with Meta. Balie keeps trying, and sends what waits as soon as it may."),
    state: t("Cut off from WhatsApp"),
  }),
  model_down: () => ({
    title: t("The language model is not answering."),
    advice: t("Customers get quotations from the help pages, or a person. Check the provider’s status, your key and your credit; `balie doctor` tries them."),
    state: t("Model down, only quoting"),
  }),
  search_down: () => ({
    title: t("The help pages cannot be searched."),
    advice: t("Questions about them go to a person. Ask whoever runs Balie to check that the RAG API is up; `balie doctor` tries it."),
    state: t("No help pages"),
  }),
  replies_stuck: ({ count, place }) => ({
    title: plural(count, "{count} message for {place} has not left.", "{count} messages for {place} have not left.", { place }),
    advice: t("Balie keeps trying. Check that service’s status and that a worker is running; `balie doctor` tries the connection."),
    state: t("Replies are stuck"),
  }),
  cap_reached: ({ agents }) => ({
    title: t("Today’s spending cap is reached: {agents}.", { agents: agents.join(", ") }),
    advice: t("Until midnight, customers get quotations from the help pages, or a person. An admin can raise the cap."),
    state: t("Capped, only quoting"),
    tone: "warn",
    link: ["#/settings/limits", t("Raise the cap"), "admin"],
  }),
  events_stuck: ({ count, place }) => ({
    title: place === "webhook"
      ? plural(count, "{count} event has not reached your webhook.", "{count} events have not reached your webhook.")
      : plural(count, "{count} notification has not reached your team.", "{count} notifications have not reached your team."),
    advice: t("Customers are not affected, and Balie keeps trying. Check the address with `balie doctor --send-test`."),
    tone: "warn",
  }),
  paused: ({ agents }) => ({
    title: t("Paused: {agents}. Everyone who writes waits for a person.", { agents: agents.join(", ") }),
    tone: "warn",
    symbol: "pause",
    link: ["#/overview", t("Overview")],
  }),
};

/** What stands between backticks is something to type. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

/** The worst thing that keeps this agent from answering as it should, if there is one. */
export function agentState(name, troubles) {
  return troubles.filter(({ agents }) => agents.includes(name)).map((trouble) => KINDS[trouble.kind]?.(trouble).state).find(Boolean);
}

export function troubleBanner(trouble) {
  const { title = trouble.kind, advice, tone = "bad", symbol = "alert", link, hidesError } = KINDS[trouble.kind]?.(trouble) ?? {};
  const [href, label, role = session.member.role] = link ?? [];
  const action = href && role === session.member.role && h("a", { href }, label);
  return h(`div.banner.trouble.${tone}`,
    icon(symbol),
    advice
      ? h("details", { open: !IS_NARROW.matches },
        h("summary", title),
        h("p", withCode(advice), " ", action),
        h("small", trouble.error && !hidesError && [worded(trouble), " "], trouble.since && t("Since {time}", { time: dateTime(trouble.since) })),
      )
      : h("p", title, " ", action),
  );
}
