// Signing in, and which page the address shows.

import { get, may, session } from "./api.js";
import { askPage } from "./ask.js";
import { button, field, form, h, problem } from "./dom.js";
import { memoryPage, reviewPage } from "./memories.js";
import { taskView } from "./task.js";
import { escalationsPage, tasksPage } from "./tasks.js";

const PAGES = {
  ask: { title: "Ask", right: "ask", draw: askPage },
  tasks: { title: "Tasks", right: "read", draw: (id, signal) => (id ? taskView(id, signal) : tasksPage()) },
  escalations: { title: "Escalations", right: "review", draw: escalationsPage },
  review: { title: "Review", right: "review", draw: reviewPage },
  memory: { title: "Memory", right: "read", draw: memoryPage },
};

const [nav, identity, main] = ["nav", ".identity", "main"].map((selector) => document.querySelector(selector));
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  if (location.hash.startsWith("#key=")) {
    session.secret = location.hash.slice("#key=".length);
    history.replaceState(null, "", "#/");
  }
  let page;
  try {
    page = session.secret ? await signedInPage(signal) : signInPage();
  } catch (error) {
    page = error.status === 401 ? signInPage(error) : problem(error);
  }
  if (!signal.aborted) main.replaceChildren(page);
}

async function signedInPage(signal) {
  const { key, team } = (session.identity ??= await get("me"));
  const [, wanted, argument] = location.hash.split("/");
  const open = Object.keys(PAGES).filter((name) => may(PAGES[name].right));
  const current = open.includes(wanted) ? wanted : open[0];
  nav.replaceChildren(
    ...open.map((name) =>
      h("a", { href: `#/${name}`, ariaCurrent: name === current ? "page" : null }, PAGES[name].title),
    ),
  );
  identity.replaceChildren(
    h(
      "span",
      { title: key.name },
      h("b", key.tenant),
      key.user && ` / ${key.user}`,
      h("span.muted", ` · ${team} team`),
    ),
    button("Sign out", () => signIn(""), "quiet"),
  );
  if (!current) return h("p.empty", "This key may not read, so the console has nothing to show.");
  return PAGES[current].draw(argument && decodeURIComponent(argument), signal);
}

function signInPage(error) {
  session.secret = "";
  nav.replaceChildren();
  identity.replaceChildren();
  const secret = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: String.raw`\s*[\w\-]+\s*`,
  });
  const hint = "Open the link that “veche serve” printed, or get a key with “veche key create”.";
  const entry = form(() => signIn(secret.value.trim()), field("API key", secret, hint), h("button.primary", "Sign in"));
  return h("section.card.sign-in", h("h1", "Sign in"), entry, error && problem(error));
}

function signIn(secret) {
  session.secret = secret;
  return show();
}

addEventListener("hashchange", show);
show();
