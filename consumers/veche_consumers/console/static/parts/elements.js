// The small pieces that every page is made of.

import { link } from "../address.js";
import { html, useEffect, useRef } from "../html.js";
import { clearance, hiddenSensitivities } from "../session.js";
import { headingsAndText, timeText, valueText } from "./words.js";

const TONES = {
  good: ["answered", "active", "true", "in force"],
  warn: ["escalated", "pending", "unknown", "flagged", "personal", "conflict", "coverage", "evidence"],
  bad: ["failed", "invalid", "false", "retracted", "refused", "restricted", "risk", "violation", "overruled"],
  busy: ["running", "shadow"],
};

export function Badge({ children: text, title }) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(text)) ?? "plain";
  return html`<span class="badge ${tone}" title=${title}>${text}</span>`;
}

export const Card = ({ title, note, children }) =>
  html`<section class="card"><h2>${title}${note && html` <small>${note}</small>`}</h2>${children}</section>`;

export const Heading = ({ title, actions, children }) => html`<header class="heading">
  <div>
    <h1>${title}</h1>
    ${children && html`<div class="lead">${children}</div>`}
  </div>
  ${actions && html`<div class="actions">${actions}</div>`}
</header>`;

export const Empty = ({ title, children }) => html`<div class="empty"><h2>${title}</h2><p>${children}</p></div>`;
export const Moment = ({ time }) => html`<time datetime=${time} title=${time}>${timeText(time)}</time>`;
export const TaskLink = ({ id }) => html`<a href=${link("tasks", id)}>${id}</a>`;
export const MemoryLink = ({ id }) => html`<a href=${link("memory", id)}>${id}</a>`;

/** The write policy's reasons name other memories in backticks. */
export const Reason = ({ text }) =>
  text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? html`<${MemoryLink} id=${piece} />` : piece));

/** A line of small print. Empty items are left out. */
export const Meta = ({ items }) =>
  html`<p class="meta">${items.filter(Boolean).map((item) => html`<span>${item}</span>`)}</p>`;

/** An object's names beside its values. Empty values are left out. */
export function Details({ of }) {
  const shown = Object.entries(of).filter(([, value]) => value);
  return html`<dl class="details">${shown.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

/** The fields of a typed output. In a list, those without a value would only be noise. */
export function Output({ output, small }) {
  const fields = Object.entries(output ?? {}).filter(([, value]) => !small || value !== null);
  const field = ([name, value]) =>
    html`<div><dt>${name}</dt><dd class=${value === null ? "muted" : ""}>${valueText(value ?? "undecided")}</dd></div>`;
  return fields.length > 0 && html`<dl class="output ${small ? "small" : ""}">${fields.sort().map(field)}</dl>`;
}

export function MemoryText({ memory }) {
  const [headings, rest] = headingsAndText(memory);
  return html`${headings && html`<small class="headings">${headings}</small>`}${rest}`;
}

export function Problem({ error }) {
  const element = useRef();
  useEffect(() => void element.current?.scrollIntoView({ block: "nearest" }), [error]);
  return error && html`<p class="notice bad" role="alert" ref=${element}>${error.message}</p>`;
}

/** What an action did. With `takesFocus` it stands in for the button that was pressed, which is gone. */
export function Notice({ tone = "good", takesFocus, children }) {
  const element = useRef();
  useEffect(() => void (takesFocus && element.current?.focus()), []);
  return html`<div class="notice ${tone}" role="status" tabindex="-1" ref=${element}>${children}</div>`;
}

/** Says what the reader's clearance keeps from them, since a list cannot. */
export function ClearanceNote({ children }) {
  const hidden = new Intl.ListFormat("en").format(hiddenSensitivities());
  return hidden && html`<p class="notice plain">
    Your clearance is <b>${clearance()}</b>, so ${hidden} memories are hidden from you. ${children}
  </p>`;
}
