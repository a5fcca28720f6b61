// What an answer rests on: its quotes within their sources, and the memories that were in or out.

import { get, path } from "./api.js";
import { badge, card, h, problem, word } from "./dom.js";

const CONTEXT_CHARACTERS = 240;

/** Every text that a claim can cite, by its id. */
export function sourcesOf({ brief, steps }) {
  const findings = steps.flatMap((step) => step.outcome?.envelopes ?? []).flatMap(({ finding }) => finding ?? []);
  const documents = [...brief.task.documents, ...findings.flatMap((finding) => finding.sources)];
  const memories = [...brief.memories, ...findings.flatMap((finding) => finding.memories)];
  return new Map([
    ...memories.map((memory) => [memory.id, { ...memory, title: `Memory: ${word(memory.kind)}` }]),
    ...documents.map((document) => [document.id, document]),
  ]);
}

export function claimList(claims, sources) {
  const citation = ({ ref, quote }) => h("span.cite", { title: `${sources.get(ref)?.title || ref}: ${quote}` }, ref);
  return (
    claims.length &&
    h(
      "ol.claims",
      claims.map((claim) => h("li", claim.text, " ", claim.evidence.map(citation))),
    )
  );
}

/** The quotes of the answer's claims, and of those in conflict. The first of a settled conflict stands, unless the rules do. */
function quotesOf({ claims, conflicts }) {
  const disputed = conflicts.flatMap(({ claims, resolution }) =>
    claims.flatMap(({ evidence }, at) => {
      const overruled = word(resolution) === "rules" || (word(resolution) !== "open" && at > 0);
      return evidence.map((cited) => ({ ...cited, overruled }));
    }),
  );
  return [...claims.flatMap((claim) => claim.evidence), ...disputed];
}

export function sourcesCard(sources, result) {
  const figures = [...Map.groupBy(quotesOf(result), ({ ref }) => ref)].map(([ref, quotes]) => {
    const { title, source, text = quotes.map(({ quote }) => quote).join(" … ") } = sources.get(ref) ?? {};
    const badges = [source && word(source), quotes.some(({ overruled }) => overruled) && "overruled"].filter(Boolean);
    const caption = h("figcaption.tags", h("span.cite", ref), title && h("b", title), badges.map(badge));
    return h("figure.source", caption, h("blockquote", highlighted(text, quotes)));
  });
  return figures.length && card("Evidence", figures);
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
    pieces.push(h(overruled ? "mark.overruled" : "mark", text.slice(from, to)));
    reached = to;
  }
  return [...pieces, shortened(text.slice(reached), true, false)];
}

function shortened(text, keepStart, keepEnd) {
  if (text.length <= 2 * CONTEXT_CHARACTERS) return text;
  return `${keepStart ? text.slice(0, CONTEXT_CHARACTERS) : ""} … ${keepEnd ? text.slice(-CONTEXT_CHARACTERS) : ""}`;
}

export function contextCard({ context, memories, route }) {
  if (word(route) === "rules" || !context) return null;
  const texts = new Map(memories.map((memory) => [memory.id, memory.text]));
  const why = (side, { id, reason, score }) =>
    h(
      "span.tags",
      h(`span.badge.${side === "in" ? "good" : "plain"}`, `${side}: ${word(reason)}`),
      h("code", id),
      h("span.score", score.toFixed(2)),
    );
  const included = context.included.map((candidate) =>
    h("div.candidate", why("in", candidate), h("p", texts.get(candidate.id))),
  );
  const excluded = context.excluded.map((candidate) => {
    const text = h("p.muted");
    async function ontoggle() {
      text.replaceChildren(await get(path`memories/${candidate.id}`).then(({ memory }) => memory.text, problem));
    }
    return h("details.candidate", { ontoggle }, h("summary", why("out", candidate)), text);
  });
  const none = !included.length && !excluded.length && h("p.muted", "No memory came near the question.");
  return card(["Memory", h("small", `revision ${context.revision}`)], included, excluded, none);
}
