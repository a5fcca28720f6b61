// How an answer was checked: the critic's rounds, and the gates.

import { html } from "../html.js";
import { Badge, Card } from "../parts/elements.js";
import { count, word } from "../parts/words.js";

export function CriticCard({ steps }) {
  const critiques = steps.flatMap((step) => step.outcome?.critique ?? []);
  function round({ round, passed, objections, rework }, at) {
    const earlier = new Set(critiques[at - 1]?.objections.map(({ detail }) => detail));
    const fresh = objections.filter(({ detail }) => !earlier.has(detail));
    const repeated = objections.length - fresh.length;
    const sentBack = ({ agent, intent, part }) =>
      html`<p class="rework">Part ${part} goes to ${agent} for ${intent.replace("_", "-")}.</p>`;
    return html`<div class="round">
      <h3>Round ${round + 1} <small>${count(passed.length, "claim")} passed</small></h3>
      ${fresh.map(({ concern, detail }) => html`<p><${Badge}>${word(concern)}<//> ${detail}</p>`)}
      ${repeated > 0 && html`<p class="muted">${count(repeated, "finding")} as in the round before.</p>`}
      ${rework.map(sentBack)}
      ${objections.length + rework.length === 0 && html`<p class="muted">No objections.</p>`}
    </div>`;
  }
  const endings = Map.groupBy(critiques.at(-1)?.conflicts ?? [], ({ resolution }) => word(resolution));
  const ending = ([how, alike]) =>
    html`<p class="round">
      <b>${count(alike.length, "conflict")} ${how === "open" ? "still open" : `settled by ${how}`}</b>
    </p>`;
  return critiques.length > 0 && html`<${Card} title="Critic">${critiques.map(round)}${[...endings].map(ending)}<//>`;
}

export function GatesCard({ gates }) {
  const gate = ({ name, passed, score, threshold }) => html`<div class="gate ${passed ? "good" : "bad"}"
    title="${passed ? "Passed" : "Failed"}. The threshold is ${threshold}.">
    <span>${name.replaceAll("_", " ")}${!passed && ", failed"}</span>
    <progress value=${score} aria-label=${name} />
    <b>${Math.round(100 * score)}%</b>
  </div>`;
  return gates.length > 0 && html`<${Card} title="Gates"><div>${gates.map(gate)}</div><//>`;
}
