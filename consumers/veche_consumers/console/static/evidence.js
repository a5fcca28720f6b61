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

const BASES = {
  quoted: "A source says it in these words.",
  proved: "The rules prove it.",
  observed: "The code of one of the team's inspectors reports it.",
  computed: "A model calculated it. Code redid the working, and the critic's model agreed.",
  inferred: "A model concluded it from the quotes. Code found nothing against it, and the critic's model agreed.",
};

function citation({ ref, quote, location }, sources) {
  return h("span.cite", { title: `${location || sources.get(ref)?.title || ref}: ${quote}` }, ref);
}

export function claimList(claims, sources) {
  function item({ text, basis, working, evidence }) {
    const name = word(basis);
    return h(
      "li",
      name in BASES && [h("span.badge.plain", { title: BASES[name] }, name), " "],
      text,
      " ",
      working && [h("code.working", working), " "],
      [...Map.groupBy(evidence, ({ ref }) => ref).values()].map((quotes) =>
        citation({ ...quotes[0], quote: quotes.map(({ quote }) => quote).join(" ") }, sources),
      ),
    );
  }
  return claims.length && h("ol.claims", claims.map(item));
}

/** What an abstention has in place of claims. */
export function nearestList(nearest, sources) {
  const item = (evidence) => h("li", evidence.quote, " ", citation(evidence, sources));
  const lead = h("p.muted", "These passages come nearest, but do not answer it.");
  return nearest.length && [lead, h("ul.claims", nearest.map(item))];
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
    const place = [...new Set(quotes.map(({ location }) => location).filter(Boolean))].join("; ") || title;
    const caption = h("figcaption.tags", h("span.cite", ref), place && h("b", place), badges.map(badge));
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
