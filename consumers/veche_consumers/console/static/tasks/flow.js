// Which role did what: the messages between them, and their timeline.

import { html } from "../html.js";
import { Badge, Card } from "../parts/elements.js";
import { word } from "../parts/words.js";
import { Claims } from "./evidence.js";

const NODE = { width: 116, height: 44, gapX: 52, gapY: 10 };
const SENT_BACK = ["rework", "follow_up", "release"];

export const FlowCard = ({ trace }) =>
  html`<${Card} title="How the team worked"><${Diagram} steps=${trace.steps} /><${Timeline} ...${trace} /><//>`;

const sentBy = (step) => step.outcome?.envelopes ?? [];
const receives = (step, { receiver, round, part }) =>
  step.role === receiver && step.round === round && (receiver !== "specialist" || step.part === part);

function agentOf(step, steps) {
  const assigned = steps.flatMap(sentBy).find((envelope) => receives(step, envelope))?.assignment?.agent;
  return assigned && assigned !== step.role ? assigned : "";
}

function duration({ started_at: start, finished_at: end, outcome }) {
  if (!end) return outcome ? "" : "unfinished";
  const milliseconds = new Date(end) - new Date(start);
  return milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

function Diagram({ steps }) {
  const columns = [...Map.groupBy(steps, (step) => `${step.role} ${step.round}`).values()];
  const [strideX, strideY] = [NODE.width + NODE.gapX, NODE.height + NODE.gapY];
  const tallest = Math.max(...columns.map((column) => column.length));
  const places = new Map(
    columns.flatMap((column, x) =>
      column.map((step, y) => [step, [x * strideX + 1, (y + (tallest - column.length) / 2) * strideY + 1]]),
    ),
  );
  const arrows = steps.flatMap((step) =>
    sentBy(step).map((envelope) => {
      const receiver = steps.find((other) => receives(other, envelope));
      return receiver && arrow(places.get(step), places.get(receiver), envelope.intent);
    }),
  );
  const [width, height] = [columns.length * strideX - NODE.gapX + 2, tallest * strideY - NODE.gapY + 2];
  const label = `Messages between ${steps.map((step) => step.role).join(", ")}`;
  return html`<div class="flow" tabindex="0" role="img" aria-label=${label}>
    <svg viewBox="0 0 ${width} ${height}" width=${width}>
      ${arrows}${steps.map((step) => node(step, places.get(step), agentOf(step, steps)))}
    </svg>
  </div>`;
}

function node(step, [x, y], agent) {
  const detail = [agent.length > 9 ? `${agent.slice(0, 8)}…` : agent, duration(step)].filter(Boolean).join(" · ");
  return html`<g class="node ${step.role} ${step.outcome ? "" : "unfinished"}" transform="translate(${x} ${y})">
    <rect width=${NODE.width} height=${NODE.height} rx="9" />
    <text x=${NODE.width / 2} y=${detail ? 19 : 26} class="role">${step.role}</text>
    <text x=${NODE.width / 2} y="34" class="detail">${detail}</text>
  </g>`;
}

function arrow([fromX, fromY], [toX, toY], intent) {
  const [x1, y1, x2, y2] = [fromX + NODE.width, fromY + NODE.height / 2, toX - 2, toY + NODE.height / 2];
  const middle = (x1 + x2) / 2;
  const sentBack = SENT_BACK.includes(intent);
  return html`<g class=${sentBack ? "arrow back" : "arrow"}>
    <title>${intent}</title>
    <path d="M${x1} ${y1}C${middle} ${y1} ${middle - 6} ${y2} ${x2} ${y2}m-5 -4l5 4l-5 4" />
    ${sentBack && y1 === y2 && html`<text x=${middle} y=${y1 - 8}>${intent.replace("_", "-")}</text>`}
  </g>`;
}

function Timeline({ brief, steps }) {
  const start = new Date(brief.sent_at);
  const span = Math.max(1, ...steps.map((step) => new Date(step.finished_at ?? step.started_at ?? start) - start));
  const share = (time) => (100 * (new Date(time) - start)) / span;
  function row(step, at) {
    // Intake holds no lease, so it has no times of its own.
    const [from, to] = at ? [step.started_at, step.finished_at ?? Date.now()] : [start, steps[1].started_at ?? start];
    const notes = [
      agentOf(step, steps),
      step.round && `round ${step.round + 1}`,
      step.attempt > 1 && `attempt ${step.attempt}`,
    ];
    const bar = { left: `${share(from)}%`, width: `${share(to) - share(from)}%` };
    return html`<details class="step">
      <summary>
        <span><b>${step.role}</b> <span class="muted">${notes.filter(Boolean).join(", ")}</span></span>
        <span class="track"><i class=${step.role} style=${bar} /></span>
        <span class="score">${duration(step)}</span>
      </summary>
      <div class="stack">
        ${sentBy(step).map(message)}
        ${step.outcome?.receipts.map(({ status, reason }) => html`<p><${Badge}>${word(status)}<//> ${reason}</p>`)}
      </div>
    </details>`;
  }
  return html`<div>${steps.map(row)}</div>`;
}

function message({ receiver, intent, assignment, finding, remembrance }) {
  const claims = finding ? [...finding.observations, ...finding.claims] : [];
  return html`<div>
    <p class="meta">${intent.replaceAll("_", " ")} → ${assignment?.agent ?? receiver}</p>
    ${assignment && html`<p>${assignment.question}</p>`}
    <${Claims} claims=${claims} />
    ${finding && !claims.length && html`<p class="muted">${finding.error?.message ?? "It found nothing."}</p>`}
    ${remembrance?.memories.map((memory) => html`<p><${Badge}>${word(memory.kind)}<//> ${memory.text}</p>`)}
  </div>`;
}
