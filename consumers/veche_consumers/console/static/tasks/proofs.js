// What the rules concluded, with each proof as a tree.

import { html, useState } from "../html.js";
import { Badge, Card, MemoryLink, TaskLink } from "../parts/elements.js";
import { count, word } from "../parts/words.js";

const MOST_ANSWERS = 50;
const OPEN_LEVELS = 4;

export const ORIGINS = {
  task: "stated by the task",
  ontology: "stated by the ontology",
  model: "read by a model",
  absence: "no such fact is known",
  builtin: "computed",
  assumption: "supposed",
  hidden: "above the clearance",
};

export function ProofsCard({ verdicts }) {
  const shown = proofsOf(verdicts);
  return shown.length > 0 && html`<${Card} title="Proofs">${shown}<//>`;
}

/** Of a result, a brief or a check's report. */
export function proofsOf({ conclusions, violations, escalations = [], output_proofs: fields = {} }) {
  const finding = (kind, { subject, reason, proof }) => html`<div class="conclusion">
    <p class="tags"><${Badge}>${kind}<//><code>${subject}</code>${reason}</p>
    <${Proof} steps=${proof} />
  </div>`;
  return [
    ...escalations.map((each) => finding("escalated", each)),
    ...Object.keys(fields)
      .sort()
      .map((name) => conclusion(fields[name], name)),
    ...conclusions.map((each) => conclusion(each)),
    ...violations.map((each) => finding("violation", each)),
  ];
}

function conclusion({ ask, truth, answers, refutation, gaps }, field) {
  const answer = ({ bindings, proof }) => html`
    <p class="tags">
      ${Object.entries(bindings).map(([name, value]) => html`<code><b>?${name} = ${value}</b></code>`)}
    </p>
    <${Proof} steps=${proof} />`;
  const against = answers.length ? "A counter-example:" : "Supposing it leads to a contradiction:";
  return html`<div class="conclusion">
    <p class="tags"><${Badge}>${word(truth)}<//>${field && html`<b>${field}</b>`}<code>${ask}</code></p>
    ${word(truth) === "false" && html`<p class="muted">${against}</p>`}
    ${answers.slice(0, MOST_ANSWERS).map(answer)}
    ${answers.length > MOST_ANSWERS && html`<p class="muted">
      ${count(answers.length - MOST_ANSWERS, "more answer")} not shown.
    </p>`}
    <${Proof} steps=${refutation} />
    ${gaps.map(({ facts }) => html`<p class="muted">It would hold, given <code>${facts.join(" ^ ")}</code></p>`)}
  </div>`;
}

/** A proof is a flat list whose steps name earlier ones. A shared step starts open only under its last user. */
function Proof({ steps }) {
  const users = new Map(steps.flatMap(({ premises }, at) => premises.map((premise) => [premise, at])));
  const roots = [...steps.keys()].filter((at) => !users.has(at));
  return roots.length > 0 && html`<ul class="proof">
    ${roots.map((at) => html`<${Step} steps=${steps} users=${users} at=${at} level=${0} />`)}
  </ul>`;
}

function Step({ steps, users, at, under, level }) {
  const { fact, origin, premises } = steps[at];
  const [open, setOpen] = useState(level < OPEN_LEVELS && users.get(at) === under);
  const line = html`<code>${fact}</code> <span class="why" data-origin=${word(origin)}>${why(steps[at])}</span>`;
  if (!premises.length) return html`<li>${line}</li>`;
  const below = (premise) =>
    html`<${Step} steps=${steps} users=${users} at=${premise} under=${at} level=${level + 1} />`;
  return html`<li>
    <details open=${open} onToggle=${({ target }) => setOpen(target.open)}>
      <summary>${line}</summary>
      <ul>${open && premises.map(below)}</ul>
    </details>
  </li>`;
}

function why({ rule, memory_id: memory, task_id: task, origin }) {
  if (rule) return `by ${rule}`;
  if (!memory) return ORIGINS[word(origin)];
  return html`from memory <${MemoryLink} id=${memory} />${task && html`, left by <${TaskLink} id=${task} />`}`;
}
