// Starts the console: signs in, then shows the page that the address names.

import { events, get, post, session } from "./api.js";
import { fill } from "./dom.js";
import { retellTimes } from "./format.js";
import { language, t } from "./i18n.js";
import { applyTheme } from "./preferences.js";
import { shell } from "./shell.js";
import { signInPage } from "./sign-in.js";
import { button, empty, toast } from "./ui.js";

const LINK = /^#\/link\/([\w-]+)(.*)$/;
const app = document.getElementById("app");
let showing = new AbortController();

function show(build) {
  showing.abort();
  showing = new AbortController();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  fill(app, build(showing.signal));
}

function enter(signedIn) {
  Object.assign(session, signedIn);
  show(shell);
}

function askToSignIn(message) {
  session.member = null;
  show(() => signInPage(message, enter));
}

async function start() {
  const link = location.hash.match(LINK);
  let refusal;
  try {
    if (link) {
      history.replaceState(null, "", `#${link[2] || "/inbox"}`);
      session.member = null;
      const signedIn = await post("/v1/session/link", { secret: link[1] }).catch((error) => {
        refusal = error.message;
      });
      if (signedIn) return enter(signedIn);
    }
    enter(await get("/v1/session"));
    if (refusal) toast(t("That link no longer works. You are still signed in as {name}.", { name: session.member.name }), "bad");
  } catch (error) {
    if (error.status === 401) askToSignIn(refusal);
    else show(() => empty("alert", t("This could not be loaded"), error.message, button(t("Try again"), start)));
  }
}

document.documentElement.lang = language;
applyTheme();
events.addEventListener("signed-out", () => askToSignIn(t("Your session has ended. Sign in again.")));
addEventListener("hashchange", () => LINK.test(location.hash) && start());
setInterval(retellTimes, 20_000);
start();
