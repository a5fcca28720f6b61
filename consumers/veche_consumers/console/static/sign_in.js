// Signing in and out, with a key or through the identity provider (authorization code with PKCE).
// The credential lives in this tab's session storage and travels in a header, never in a cookie.

const SESSION = "veche-session";
const ATTEMPT = "veche-attempt";
const RENEW_EARLY_MS = 30_000;

const load = (name) => JSON.parse(sessionStorage.getItem(name));
const save = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

let renewing = null;

/** Call once, before routing. Takes a key or the provider's answer out of the address. Throws if signing in failed. */
export async function resume() {
  if (location.hash.startsWith("#key=")) {
    signInWithKey(location.hash.slice("#key=".length));
    history.replaceState(null, "", "#/");
  }
  const answer = new URLSearchParams(location.search);
  if (!answer.has("code") && !answer.has("error")) return;
  const attempt = load(ATTEMPT);
  sessionStorage.removeItem(ATTEMPT);
  history.replaceState(null, "", location.pathname + (attempt?.page || "#/"));
  // Otherwise a link could sign a person in as someone else, or put its own words on this page.
  if (!attempt || attempt.state !== answer.get("state")) throw new Error("This sign-in was not begun here. Try again.");
  if (answer.has("error")) {
    throw new Error(`The identity provider refused: ${answer.get("error_description") ?? answer.get("error")}`);
  }
  keep(await ask({ code: answer.get("code"), code_verifier: attempt.verifier }));
}

/** How to sign in through the identity provider, or null if only keys sign in. While it is away, `{ away: true }`. */
export async function provider() {
  try {
    const found = await ask();
    return found.authorization_endpoint ? found : null;
  } catch (error) {
    if (error.status !== 503) throw error;
    return { away: true };
  }
}

export function signInWithKey(secret) {
  save(SESSION, { credential: secret });
}

/** Leaves for the provider's page. `resume` brings the person back to where they were. */
export async function signInWithProvider() {
  const { authorization_endpoint, client_id, scope, redirect_uri } = await ask();
  if (new URL(redirect_uri).origin !== location.origin) throw new Error(`To sign in, open ${redirect_uri}`);
  const attempt = { state: randomText(), verifier: randomText(), page: location.hash };
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier));
  save(ATTEMPT, attempt);
  leaveFor(authorization_endpoint, {
    response_type: "code",
    client_id,
    scope,
    redirect_uri,
    state: attempt.state,
    code_challenge: base64url(challenge),
    code_challenge_method: "S256",
  });
}

/** What to send as the bearer, renewed if it is about to expire. Empty when nobody is signed in. */
export async function credential() {
  const session = load(SESSION);
  if (session?.refreshToken && Date.now() > session.renewAt) {
    // One renewal at a time, since a provider may take a second use of a refresh token for theft.
    await (renewing ??= renew(session).finally(() => (renewing = null)));
  }
  return load(SESSION)?.credential ?? "";
}

export function forget() {
  sessionStorage.removeItem(SESSION);
}

/** Also ends the session with the provider. Otherwise the next person at this browser would be let straight in. */
export async function signOut() {
  const session = load(SESSION);
  forget();
  if (!session?.renewAt) return;
  const { end_session_endpoint, client_id, redirect_uri } = await ask();
  if (!end_session_endpoint) return;
  leaveFor(end_session_endpoint, { client_id, id_token_hint: session.idToken, post_logout_redirect_uri: redirect_uri });
}

async function renew(session) {
  const isCurrent = () => load(SESSION)?.credential === session.credential;
  try {
    const tokens = await ask({ refresh_token: session.refreshToken });
    if (isCurrent()) keep(tokens, session);
  } catch (error) {
    if (error.status === 401 || error.status === 403) {
      if (isCurrent()) forget();
    } else if (Date.now() > session.expiresAt) {
      throw error; // Until then, an outage of the provider need not stop anyone's work.
    }
  }
}

function keep(tokens, earlier = {}) {
  const lifetime = 1000 * tokens.expires_in;
  save(SESSION, {
    credential: tokens.access_token,
    refreshToken: tokens.refresh_token || earlier.refreshToken,
    idToken: tokens.id_token || earlier.idToken,
    expiresAt: Date.now() + lifetime,
    renewAt: Date.now() + lifetime - Math.min(RENEW_EARLY_MS, lifetime / 2),
  });
}

async function ask(body) {
  const response = await fetch("sign-in", body && { method: "POST", body: JSON.stringify(body) });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
  throw Object.assign(new Error(detail), { status: response.status });
}

function leaveFor(endpoint, parameters) {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  location.assign(url);
}

const randomText = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

function base64url(bytes) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
