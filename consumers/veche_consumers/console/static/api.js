// Calls to the HTTP API. The key lives in this tab's session storage and travels in a header, never in a cookie.

export const session = {
  identity: null,
  get secret() {
    return sessionStorage.getItem("veche-key") ?? "";
  },
  set secret(secret) {
    sessionStorage.setItem("veche-key", secret);
    this.identity = null;
  },
};

export const may = (right) => session.identity.key.rights.includes(`RIGHT_${right.toUpperCase()}`);

/** A template tag that escapes what it is given: path`tasks/${id}`. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

async function request(where, query = {}, options = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
  const headers = { Authorization: `Bearer ${session.secret}`, "Content-Type": "application/json" };
  const response = await fetch(`v1/${where}?${search}`, { headers, ...options });
  if (response.ok) return response;
  throw failure(await response.json().catch(() => ({ status: response.status, detail: `HTTP ${response.status}` })));
}

function failure({ status, field, detail }) {
  return Object.assign(new Error(field ? `${field}: ${detail}` : detail), { status });
}

export const get = async (where, query) => (await request(where, query)).json();
export const remove = async (where) => (await request(where, {}, { method: "DELETE" })).json();

/** `body` is an object, or JSON text to send as it is. */
export async function post(where, body, query) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const response = await request(where, query, { method: "POST", body: text });
  return response.status === 204 ? null : response.json();
}

/** Yields whenever the task has moved on, and ends when it has its result. */
export async function* changes(id, signal) {
  const response = await request(path`tasks/${id}/events`, {}, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    const [, name, data] = events.at(-1)?.match(/^event: (\w+)\ndata: (.*)/s) ?? [];
    if (name === "problem") throw failure(JSON.parse(data));
    if (name) yield;
  }
}
