// Starts the console: signs in, then shows the page that the address names.

import { events, get, post, session } from "./api.js";
import { fill } from "./dom.js";
import { retellTimes } from "./format.js";
import { language, t, wordCause } from "./i18n.js";
import { applyTheme, setPreference, tabMemory } from "./preferences.js";
import { shell } from "./shell.js";
import { linkPage, signInPage } from "./sign-in.js";
import { button, empty, toast } from "./ui.js";
import { dialogsWithTyping } from "./unsaved.js";

const LINK = /^#\/link\/([\w-]+)(.*)$/;
const app = document.getElementById("app");
let showing = new AbortController();
// What someone was writing when their session ended. They get it back, and nobody else does.
let interrupted = null;

function show(build) {
  showing.abort();
  showing = new AbortController();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  fill(app, build(showing.signal));
}

function leave() {
  if (session.member) interrupted = { by: session.member.id, dialogs: dialogsWithTyping() };
  session.member = null;
}

function enter(signedIn) {
  const isSomeoneElse = interrupted && interrupted.by !== signedIn.member.id;
  if (isSomeoneElse) tabMemory.clear();
  Object.assign(session, signedIn);
  show(shell);
  if (!isSomeoneElse) interrupted?.dialogs.forEach((dialog) => document.body.appendChild(dialog).showModal());
  interrupted = null;
}

function askToSignIn(message) {
  leave();
  show(() => signInPage(message, enter));
}

const unlessRefused = (error) => (error.status === 401 ? null : Promise.reject(error));

/** An invitation asks for a password. A link that names a page, as `balie up` prints, goes there. */
async function openLink(secret, page) {
  leave();
  const goOn = () => history.replaceState(null, "", `#${page || "/inbox"}`);
  const [current, holder] = await Promise.all([get("/v1/session").catch(unlessRefused), post("/v1/session/link/holder", { secret }).catch(unlessRefused)]);
  const stay = () => {
    goOn();
    enter(current);
  };
  if (!holder) {
    goOn();
    if (!current) return askToSignIn(wordCause({ code: "link_expired" }));
    enter(current);
    return toast(t("That link no longer works. You are still signed in as {name}.", { name: current.member.name }), "bad");
  }
  const other = current && current.member.id !== holder.member.id ? current.member : null;
  async function signIn(password) {
    const signedIn = await post("/v1/session/link", { secret, password });
    setPreference("account", signedIn.account === "default" ? "" : signedIn.account);
    if (other) tabMemory.clear();
    goOn();
    enter(signedIn);
  }
  if (page && !other) await signIn();
  else show(() => linkPage(holder, other, signIn, stay));
}

async function start() {
  const link = location.hash.match(LINK);
  try {
    if (link) await openLink(link[1], link[2]);
    else enter(await get("/v1/session"));
  } catch (error) {
    if (error.status === 401) askToSignIn(link && error.message);
    else show(() => empty("alert", t("This could not be loaded"), error.message, button(t("Try again"), start)));
  }
}

document.documentElement.lang = language;
applyTheme();
events.addEventListener("signed-out", () => askToSignIn(t("Your session has ended. Sign in again.")));
addEventListener("hashchange", ({ oldURL }) => (LINK.test(location.hash) || LINK.test(new URL(oldURL).hash)) && start());
setInterval(retellTimes, 20_000);
start();
