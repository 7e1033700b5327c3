// The frame of the page: who is signed in, which view is shown, and when it is refreshed.
//
// A view is a function of (main, caller, place). It draws into `main`, and returns a function that
// fetches its data afresh.

import { UNAUTHENTICATED, call, token } from "./api.js";
import { action, button, field, h, quiet, show, tell } from "./dom.js";
import { findingView } from "./finding.js";
import { findingsView } from "./findings.js";
import { learningView } from "./learning.js";
import { statusView } from "./status.js";
import { language, switchLanguage, t } from "./words.js";

const REFRESH_MS = 2000;
const VIEWS = { findings: findingsView, finding: findingView, learning: learningView, status: statusView };
const main = document.querySelector("main");
let visit = 0;

function drawHeader(current, caller) {
  document.documentElement.lang = language();
  const link = (name, text) =>
    h("a", { href: `#${name}`, "aria-current": name.startsWith(current) && "page" }, text);
  show(
    document.querySelector("header"),
    h("strong", {}, "SparseCore"),
    h("nav", {}, link("findings", t("Findings")), link("learning", t("Learning")), link("status", t("Status"))),
    caller?.name !== "(anonymous)" && h("span", { id: "caller" }, caller?.name),
    token.get() && button("sign-out", t("Sign out"), () => (token.forget(), open())),
    button("language", language() === "en" ? "中文" : "English", () => (switchLanguage(), open())),
  );
}

function drawSignIn(why) {
  const input = h("input", { id: "token", type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
  show(
    main,
    h("h1", {}, t("Sign in")),
    quiet(why),
    h("form", { class: "bar", onsubmit: action(() => (token.set(input.value.trim()), open())) },
      field(t("Token"), input),
      h("button", { class: "chief" }, t("Sign in"))),
  );
  input.focus();
}

// Until another view is opened. A hidden tab asks for nothing.
async function keepFresh(refresh, thisVisit) {
  for (let failed = false; visit === thisVisit; await new Promise((wake) => setTimeout(wake, REFRESH_MS))) {
    if (document.hidden) continue;
    try {
      await refresh();
      if (failed) tell("");
      failed = false;
    } catch (error) {
      if (visit !== thisVisit) return;
      if (error.code === UNAUTHENTICATED) return open();
      tell(error.code === undefined ? t("The server does not answer. Trying again.") : error.message, true);
      failed = true;
    }
  }
}

async function open() {
  const thisVisit = ++visit;
  const [path, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, path) ? path : "findings";
  let caller;
  let failure;
  try {
    caller = await call("get_caller");
  } catch (error) {
    failure = error;
  }
  if (visit !== thisVisit) return;
  tell("");
  drawHeader(name, caller);
  if (failure?.code === UNAUTHENTICATED) {
    const refused = token.get();
    token.forget();
    drawHeader(name, caller);
    return drawSignIn(refused ? t("The server does not know that token.") : t("Give the token of an identity that may read."));
  }
  if (failure) {
    tell(failure.code === undefined ? t("The server does not answer. Trying again.") : failure.message, true);
    return setTimeout(() => visit === thisVisit && open(), REFRESH_MS);
  }
  if (!caller.rights.includes("read")) {
    return drawSignIn(t("You may not read findings from here. Use an identity with the right “read”, or open the page on the server’s own host."));
  }
  caller.may = (right) => caller.rights.includes(right);
  const refresh = VIEWS[name](main, caller, new URLSearchParams(query));
  main.focus({ preventScroll: true });
  keepFresh(refresh, thisVisit);
}

addEventListener("hashchange", () => (scrollTo(0, 0), open()));
open();
