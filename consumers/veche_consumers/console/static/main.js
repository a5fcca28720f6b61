// Shows the console to someone who is signed in, and the way in to anyone else.

import { useListener } from "./address.js";
import { get, REFUSED } from "./api.js";
import { html, render, useEffect, useState } from "./html.js";
import { session } from "./session.js";
import { Shell } from "./shell.js";
import { credential, forget, resume, signOut } from "./sign_in.js";
import { SignInPage } from "./sign_in_page.js";

// How long an idle page can go on showing its data after the key is revoked.
const RECHECK_MILLISECONDS = 30_000;

function Console() {
  const [{ identity, error, starting }, setState] = useState({ starting: true });

  async function enter() {
    session.drafts.clear();
    setState({ starting: true });
    try {
      await resume();
      setState({ identity: (await credential()) ? await get("me") : null });
    } catch (error) {
      setState({ error });
    }
  }
  function leave(error) {
    forget();
    session.drafts.clear();
    setState({ error });
  }
  // A refusal arrives as an event. Any other error can wait until the person asks for something.
  const recheck = () => identity && get("me").catch(() => {});

  useEffect(() => void enter(), []);
  useEffect(() => {
    const timer = setInterval(recheck, RECHECK_MILLISECONDS);
    return () => clearInterval(timer);
  }, [identity]);
  useListener("focus", recheck);
  useListener("hashchange", () => location.hash.startsWith("#key=") && enter());
  useListener(REFUSED, ({ detail }) => leave(detail));

  if (starting) return null;
  if (!identity) return html`<${SignInPage} error=${error} onKey=${enter} />`;
  Object.assign(session, { key: identity.key, teams: identity.teams });
  return html`<${Shell} onSignOut=${() => signOut().then(() => leave(), leave)} />`;
}

history.scrollRestoration = "manual";
render(html`<${Console} />`, document.body);
