// One memory's page: how it stands, the texts before and after it, and who changed what.

import { get, path } from "../api.js";
import { html, useState } from "../html.js";
import { Badge, Card, Heading, MemoryLink, Meta, Moment, Reason } from "../parts/elements.js";
import { FactTable } from "../parts/facts.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { word } from "../parts/words.js";
import { MemoryCard } from "./card.js";

export function HistoryPage({ name }) {
  const [shown, setShown] = useState({ id: name, changes: 0 });
  const first = useLoaded(() => get(path`memories/${name}`), []);
  const later = useLoaded(() => shown.changes && shown.id && get(path`memories/${shown.id}`), [shown]);
  const show = (id) => setShown({ id, changes: shown.changes + 1 });
  return html`<div class="narrow stack">
    <${Heading} title="History of a memory" />
    <${Loaded} state=${first}>
      ${({ memory }) => html`
        <${MemoryCard} memory=${memory} onChange=${show} />
        ${shown.id && html`<${Loaded} state=${shown.changes ? later : first}>${history}<//>`}`}
    <//>
  </div>`;
}

function history({ memory, versions, changes }) {
  const later = versions.findIndex(({ id }) => id === memory.standing.superseded_by);
  const texts = versions.toSpliced(later < 0 ? versions.length : later, 0, memory);
  const version = (each, at) => html`<li>
    <div class="tags">
      <${Badge}>${word(each.status)}<//>
      ${each === memory ? html`<span>${each.id}</span>` : html`<${MemoryLink} id=${each.id} />`}
      <small><${Moment} time=${each.observed_at ?? each.standing.confirmed_at} /></small>
    </div>
    <blockquote>${marked(each.text, (texts[at - 1] ?? texts[1]).text, at ? "ins" : "del")}</blockquote>
    <${FactTable} facts=${each.facts} />
  </li>`;
  const change = ({ at, status, reason, actor, note }) => html`<li>
    <p><${Badge}>${word(status)}<//> <${Reason} text=${reason} /> ${note && html`<q>${note}</q>`}</p>
    <${Meta} items=${[html`<b>${actor}</b>`, html`<${Moment} time=${at} />`]} />
  </li>`;
  return html`
    ${texts.length > 1 && html`<${Card} title="Texts" note="oldest first">
      <ol class="trail">${texts.map(version)}</ol>
    <//>`}
    ${changes.length > 0 && html`<${Card} title="Changes" note="oldest first">
      <ol class="trail">${changes.map(change)}</ol>
    <//>`}`;
}

/** The text, with the stretch in which it differs from the other inside `Tag`. */
function marked(text, other, Tag) {
  const [words, others] = [text, other].map((each) => each.split(/([^\p{L}\p{N}])/u));
  const shared = Math.min(words.length, others.length);
  let [start, end] = [0, 0];
  while (start < shared && words[start] === others[start]) start++;
  while (start + end < shared && words.at(-1 - end) === others.at(-1 - end)) end++;
  const piece = (from, to) => words.slice(from, to).join("");
  const changed = piece(start, words.length - end);
  return html`${piece(0, start)}${changed && html`<${Tag}>${changed}<//>`}${piece(words.length - end)}`;
}
