// Calls to the HTTP API.

import { credential } from "./sign_in.js";

/** The window gets this event, with the error as its detail, when the server no longer accepts the credential. */
export const REFUSED = "veche-refused";

/** A template tag that escapes what it is given: path`tasks/${id}`. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

export const get = async (where, query) => (await request(where, query)).json();

/** `body` is an object, or JSON text to send as it is. */
export async function post(where, body, query) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const response = await request(where, query, { method: "POST", body: text });
  return response.status === 204 ? null : response.json();
}

export const upload = async (where, file, query) => (await request(where, query, { method: "PUT", body: file })).json();

/** Fails if the reply breaks off, so that a part of a file is never taken for the whole. */
export const download = async (where, query) => (await request(where, query)).blob().catch(unreachable);

/** Yields the task's progress whenever it has moved on, and last its result. */
export async function* changes(id, signal) {
  const response = await request(path`tasks/${id}/events`, {}, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read().catch(unreachable)).done;) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    const [, name, data] = events.at(-1)?.match(/^event: (\w+)\ndata: (.*)/s) ?? [];
    if (name === "problem") fail(JSON.parse(data));
    if (name) yield JSON.parse(data);
  }
}

async function request(where, query = {}, options = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined && value !== ""));
  const headers = { Authorization: `Bearer ${await credential()}` };
  if (typeof options.body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(`v1/${where}?${search}`, { headers, ...options }).catch(unreachable);
  if (response.ok) return response;
  const { status } = response;
  fail(await response.json().catch(() => ({ status, detail: `The server answered with HTTP ${status}.` })));
}

function fail({ status, field, detail }) {
  const isSentence = /^[A-Z]/.test(detail) && !field?.includes("[");
  const error = Object.assign(new Error(field && !isSentence ? `${asShown(field)}: ${detail}` : detail), { status });
  if (status === 401) dispatchEvent(new CustomEvent(REFUSED, { detail: error }));
  throw error;
}

/** The API counts from 0, as in "facts[2].value", and people count a form's rows from 1. */
function asShown(field) {
  const [, noun, at] = field.match(/\b(fact|document|ask)s?\[(\d+)\]/) ?? [];
  return noun ? `In ${noun} ${Number(at) + 1}` : field;
}

function unreachable() {
  throw new Error("The connection to the server was lost. It is safe to try again.");
}
