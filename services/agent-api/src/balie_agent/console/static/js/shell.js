// The frame around every page: navigation with its counts, and the router.

import { agentSettingsPage } from "./agent/page.js";
import { events, get, session } from "./api.js";
import { draw, fill, h, shortcuts } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { inboxPage } from "./inbox/page.js";
import { gapsPage } from "./knowledge/gaps.js";
import { knowledgePage } from "./knowledge/page.js";
import { ROLES } from "./labels.js";
import { live } from "./live.js";
import { announce } from "./notifications.js";
import { overviewPage } from "./overview/page.js";
import { approvalsPage } from "./pages/approvals.js";
import { playgroundPage } from "./pages/playground.js";
import { runsPage } from "./pages/runs.js";
import { isNew, setupBanner, setupPage } from "./pages/setup.js";
import { teamPage } from "./pages/team.js";
import { choosePassword, openSettings } from "./settings.js";
import { troubleBanner } from "./troubles.js";
import { avatar, button, empty } from "./ui.js";

// `build` takes `{signal, id, query}`. An element with `navigate` stays while only the id changes.
const PAGES = [
  { name: "inbox", title: t("Inbox"), build: inboxPage, count: (work) => work.waiting + work.replies_owed },
  { name: "approvals", title: t("Approvals"), build: approvalsPage, count: (work) => work.approvals + work.unknown_effects },
  { name: "playground", title: t("Playground"), build: playgroundPage },
  { name: "overview", title: t("Overview"), build: overviewPage },
  { name: "knowledge", title: t("Knowledge"), build: knowledgePage },
  { name: "gaps", title: t("Gaps"), build: gapsPage },
  { name: "runs", title: t("Runs"), build: runsPage },
  { name: "settings", title: t("Agent settings"), build: agentSettingsPage, role: "admin" },
  { name: "team", title: t("Team"), build: teamPage, role: "admin" },
  { name: "setup", title: t("Set-up"), build: setupPage, role: "admin" },
];
const IN_TAB_BAR = 4;

export function shell(signal) {
  const pages = PAGES.filter((page) => !page.role || page.role === session.member.role);
  const main = h("main", { tabindex: -1 });
  const offline = h("div.banner.bad", { hidden: true, role: "status" }, t("No connection. Trying again…"));
  const troubles = h("div.troubles", { role: "status" });
  const setup = h("div.contents");
  const toggleMenu = (open) => root.classList.toggle("menu-open", open) && root.querySelector(".sidebar a").focus();
  const root = h("div.shell",
    button(t("Skip to the page"), () => main.focus(), { look: "skip" }),
    h("div.scrim", { onclick: () => toggleMenu(false) }),
    sidebar(pages),
    h("div.workspace", offline, troubles, setup, main),
    h("nav.tab-bar", { "aria-label": t("Main pages") },
      pages.slice(0, IN_TAB_BAR).map(pageLink),
      h("button", { type: "button", onclick: () => toggleMenu() }, icon("menu"), h("span", t("More"))),
    ),
  );
  let current = {};
  let workload;

  function showCounts() {
    for (const page of pages) {
      for (const link of root.querySelectorAll(`[data-page=${page.name}]`)) {
        link.setAttribute("aria-current", page === current.page ? "page" : "false");
        fill(link.querySelector(".count"), (workload && page.count?.(workload)) || null);
      }
    }
    root.classList.toggle("owes-reply", Boolean(workload?.replies_owed));
    const inInbox = workload && PAGES[0].count(workload);
    document.title = `${inInbox ? `(${inInbox}) ` : ""}${current.page?.title ?? ""} · Balie`;
  }

  function route() {
    const [address, search] = location.hash.slice(2).split("?");
    const [name, id] = address.split("/");
    if (name === "link") return;
    const page = pages.find((each) => each.name === (name || "inbox"));
    toggleMenu(false);
    if (page && page === current.page && current.element.navigate) return current.element.navigate(id);
    current.leaving?.abort();
    const leaving = new AbortController();
    const context = { signal: AbortSignal.any([signal, leaving.signal]), id, query: new URLSearchParams(search) };
    const element = page?.build(context) ?? empty("gaps", t("There is no such page"), null, h("a.button", { href: "#/inbox" }, t("Inbox")));
    fill(main, element).scrollTo(0, 0);
    if (current.element) main.focus({ preventScroll: true });
    current = { page, element, leaving };
    showCounts();
  }

  const refresh = live({
    signal,
    seconds: 4,
    whileHidden: true,
    load: () => Promise.all([get("/v1/workload"), get("/v1/troubles")]),
    show([now, wrong]) {
      announce(workload, now);
      workload = now;
      showCounts();
      draw(troubles, wrong.items, (items) => items.map(troubleBanner));
    },
  });
  if (session.member.role === "admin") promptWhileNew(signal, setup);
  events.addEventListener("changed", refresh, { signal });
  events.addEventListener("offline", () => (offline.hidden = false), { signal });
  events.addEventListener("online", () => (offline.hidden = true), { signal });
  addEventListener("hashchange", route, { signal });
  shortcuts(signal, {
    ...Object.fromEntries(pages.map((page, index) => [index + 1, () => (location.hash = `#/${page.name}`)])),
    "/": () => main.querySelector("input[type=search]")?.focus(),
    "?": openSettings,
    Escape: () => toggleMenu(false),
  });
  route();
  return root;
}

function pageLink(page) {
  return h("a", { href: `#/${page.name}`, "data-page": page.name }, icon(page.name), h("span", page.title), h("span.count"));
}

function sidebar(pages) {
  const { member, business } = session;
  return h("aside.sidebar",
    h("div.brand", h("img", { src: "/console/icon.svg", alt: "", width: 30, height: 30 }), h("div", h("strong", "Balie"), business && h("small", business))),
    h("nav", { "aria-label": t("Pages") }, pages.map(pageLink)),
    !member.has_password && h("div.password-prompt",
      h("p", t("Your link worked once. Choose a password to sign in next time.")),
      button(t("Choose a password"), choosePassword),
    ),
    h("button.me", { type: "button", onclick: openSettings, title: t("Settings") },
      avatar(member.name), h("div", h("strong", member.name), h("small", ROLES[member.role])), icon("settings"),
    ),
  );
}

function promptWhileNew(signal, place) {
  const ready = new AbortController();
  live({
    signal: AbortSignal.any([signal, ready.signal]),
    seconds: 10,
    load: () => get("/v1/setup"),
    show({ items }) {
      draw(place, isNew(items), (prompts) => prompts && setupBanner());
      if (!isNew(items)) ready.abort();
    },
  });
}
