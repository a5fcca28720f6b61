// What an answer rests on: its quotes within their sources, and the memories that were in or out.

import { get, path } from "../api.js";
import { html, useState } from "../html.js";
import { Badge, Card, MemoryLink, MemoryText } from "../parts/elements.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { headingsAndText, word } from "../parts/words.js";

const CONTEXT_CHARACTERS = 240;
const BASES = {
  quoted: "A source says it in these words.",
  proved: "The rules prove it.",
  observed: "The code of one of the team's inspectors reports it.",
  computed: "A model calculated it. Code redid the working, and the critic's model agreed.",
  inferred: "A model concluded it from the quotes. Code found nothing against it, and the critic's model agreed.",
};

/** Every text that a claim can cite, by its id. */
export function sourcesOf({ brief, steps }) {
  const findings = steps.flatMap((step) => step.outcome?.envelopes ?? []).flatMap(({ finding }) => finding ?? []);
  const documents = [...(brief?.task.documents ?? []), ...findings.flatMap((finding) => finding.sources)];
  const memories = [...(brief?.memories ?? []), ...findings.flatMap((finding) => finding.memories)];
  return new Map([
    ...memories.map((memory) => [memory.id, { ...memory, isMemory: true, title: `Memory: ${word(memory.kind)}` }]),
    ...documents.map((document) => [document.id, document]),
  ]);
}

const citation = ({ ref, quote, location }, sources) =>
  html`<span class="cite" title="${location || sources?.get(ref)?.title || ref}: ${quote}">${ref}</span>`;

export function Claims({ claims, sources }) {
  function item({ text, basis, working, evidence }) {
    const citations = [...Map.groupBy(evidence, ({ ref }) => ref).values()].map((quotes) =>
      citation({ ...quotes[0], quote: quotes.map(({ quote }) => quote).join(" ") }, sources),
    );
    const label = word(basis) && html`<${Badge} title=${BASES[word(basis)]}>${word(basis)}<//> `;
    return html`<li>${label}${text} ${working && html`<code class="working">${working}</code> `}${citations}</li>`;
  }
  return claims.length > 0 && html`<ul class="claims">${claims.map(item)}</ul>`;
}

/** What an abstention has in place of claims. */
export const Nearest = ({ nearest, sources }) =>
  nearest.length > 0 &&
  html`
    <p class="muted">These passages come nearest, but do not answer it.</p>
    <ul class="claims">
      ${nearest.map((evidence) => html`<li>${evidence.quote} ${citation(evidence, sources)}</li>`)}
    </ul>`;

export function EvidenceCard({ trace }) {
  const sources = sourcesOf(trace);
  function figure([ref, quotes]) {
    const found = sources.get(ref) ?? { text: quotes.map(({ quote }) => quote).join(" … ") };
    const { title, source, isMemory } = found;
    const [, body] = headingsAndText(found); // The caption has the headings.
    const text = quotes.every(({ quote }) => body.includes(quote)) ? body : found.text;
    const badges = [source && word(source), quotes.some(({ overruled }) => overruled) && "overruled"].filter(Boolean);
    const place = [...new Set(quotes.map(({ location }) => location).filter(Boolean))].join("; ") || title;
    return html`<figure class="source">
      <figcaption class="tags">
        <span class="cite">${isMemory ? html`<${MemoryLink} id=${ref} />` : ref}</span>
        ${place && html`<b>${place}</b>`}
        ${badges.map((badge) => html`<${Badge}>${badge}<//>`)}
      </figcaption>
      <blockquote>${highlighted(text, quotes)}</blockquote>
    </figure>`;
  }
  const cited = [...Map.groupBy(trace.result ? quotesOf(trace.result) : [], ({ ref }) => ref)];
  return cited.length > 0 && html`<${Card} title="Evidence">${cited.map(figure)}<//>`;
}

/** Of the answer's claims and those in conflict. The first of a settled conflict stands, unless the rules do. */
function quotesOf({ claims, conflicts }) {
  const disputed = conflicts.flatMap(({ claims, resolution }) =>
    claims.flatMap(({ evidence }, at) => {
      const overruled = word(resolution) === "rules" || (word(resolution) !== "open" && at > 0);
      return evidence.map((cited) => ({ ...cited, overruled }));
    }),
  );
  return [...claims.flatMap((claim) => claim.evidence), ...disputed];
}

/** The text with its quotes marked, and the long stretches between them cut. */
function highlighted(text, quotes) {
  const spans = quotes
    .map((cited) => ({ ...cited, start: text.indexOf(cited.quote) }))
    .filter(({ start }) => start >= 0);
  const pieces = [];
  let reached = 0;
  for (const { start, quote, overruled } of spans.sort((one, other) => one.start - other.start)) {
    const [from, to] = [Math.max(start, reached), start + quote.length];
    if (to <= reached) continue;
    pieces.push(shortened(text.slice(reached, from), reached > 0, true));
    pieces.push(html`<mark class=${overruled ? "overruled" : ""}>${text.slice(from, to)}</mark>`);
    reached = to;
  }
  return [...pieces, shortened(text.slice(reached), true, false)];
}

function shortened(text, keepStart, keepEnd) {
  if (text.length <= 2 * CONTEXT_CHARACTERS) return text;
  return `${keepStart ? text.slice(0, CONTEXT_CHARACTERS) : ""} … ${keepEnd ? text.slice(-CONTEXT_CHARACTERS) : ""}`;
}

export function ContextCard({ brief: { context, memories, route } }) {
  if (word(route) === "rules" || !context) return null;
  const read = new Map(memories.map((memory) => [memory.id, memory]));
  const included = ({ id, reason, score }) => html`<div class="candidate">
    <p class="tags"><span class="badge good">in: ${word(reason)}</span><${MemoryLink} id=${id} />${scored(score)}</p>
    ${read.has(id) && html`<p><${MemoryText} memory=${read.get(id)} /></p>`}
  </div>`;
  return html`<${Card} title="Memory" note="revision ${context.revision}">
    ${context.included.map(included)}
    ${context.excluded.map((candidate) => html`<${Excluded} ...${candidate} />`)}
    ${context.included.length + context.excluded.length === 0 && html`<p class="muted">
      No memory came near the question.
    </p>`}
  <//>`;
}

const scored = (score) => html`<span class="score">${score.toFixed(2)}</span>`;

/** The task did not keep its text, which is fetched when someone wants it. */
function Excluded({ id, reason, score }) {
  const [open, setOpen] = useState(false);
  const found = useLoaded(() => open && get(path`memories/${id}`), [id, open]);
  return html`<details class="candidate" onToggle=${({ target }) => setOpen(target.open)}>
    <summary class="tags">
      <span class="badge plain">out: ${word(reason)}</span><span>${id}</span>${scored(score)}
    </summary>
    ${open && html`<${Loaded} state=${found}>
      ${({ memory }) => html`<p class="muted"><${MemoryText} memory=${memory} /></p>`}
    <//>`}
  </details>`;
}
