// Who did what: the messages between the roles, their timeline, and the critic's rounds.

import { badge, card, count, h, svg, word } from "./dom.js";
import { claimList } from "./evidence.js";

const NODE = { width: 116, height: 44, gapX: 52, gapY: 10 };
const SENT_BACK = ["rework", "follow_up", "release"];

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

export function flowCard({ brief, steps }) {
  const columns = [...Map.groupBy(steps, (step) => `${step.role} ${step.round}`).values()];
  const [strideX, strideY] = [NODE.width + NODE.gapX, NODE.height + NODE.gapY];
  const tallest = Math.max(...columns.map((column) => column.length));
  const places = new Map(
    columns.flatMap((column, x) =>
      column.map((step, y) => [step, [x * strideX + 1, (y + (tallest - column.length) / 2) * strideY + 1]]),
    ),
  );
  const arrows = steps.flatMap((step) =>
    sentBy(step).flatMap((envelope) => {
      const receiver = steps.find((other) => receives(other, envelope));
      return receiver ? arrow(places.get(step), places.get(receiver), envelope.intent) : [];
    }),
  );
  const nodes = steps.map((step) => node(step, places.get(step), agentOf(step, steps)));
  const [width, height] = [columns.length * strideX - NODE.gapX + 2, tallest * strideY - NODE.gapY + 2];
  const label = `Messages between ${steps.map((step) => step.role).join(", ")}`;
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": label },
    arrows,
    nodes,
  );
  return card(
    [`${word(brief.route)} route`, h("small", brief.route_reason)],
    steps.length > 1 && h("div.flow", drawing),
  );
}

function node(step, [x, y], agent) {
  const detail = [agent.length > 9 ? `${agent.slice(0, 8)}…` : agent, duration(step)].filter(Boolean).join(" · ");
  return svg(
    "g",
    { class: `node ${step.role} ${step.outcome ? "" : "unfinished"}`, transform: `translate(${x} ${y})` },
    svg("rect", { width: NODE.width, height: NODE.height, rx: 9 }),
    svg("text", { x: NODE.width / 2, y: detail ? 19 : 26, class: "role" }, step.role),
    svg("text", { x: NODE.width / 2, y: 34, class: "detail" }, detail),
  );
}

function arrow([fromX, fromY], [toX, toY], intent) {
  const [x1, y1, x2, y2] = [fromX + NODE.width, fromY + NODE.height / 2, toX - 2, toY + NODE.height / 2];
  const middle = (x1 + x2) / 2;
  const sentBack = SENT_BACK.includes(intent);
  return svg(
    "g",
    { class: sentBack ? "arrow back" : "arrow" },
    svg("title", {}, intent),
    svg("path", { d: `M${x1} ${y1}C${middle} ${y1} ${middle - 6} ${y2} ${x2} ${y2}m-5 -4l5 4l-5 4` }),
    sentBack && y1 === y2 ? svg("text", { x: middle, y: y1 - 8 }, intent.replace("_", "-")) : [],
  );
}

export function timelineCard({ brief, steps }) {
  const start = new Date(brief.sent_at);
  const span = Math.max(1, ...steps.map((step) => new Date(step.finished_at ?? step.started_at ?? start) - start));
  const share = (time) => (100 * (new Date(time) - start)) / span;
  const rows = steps.map((step, at) => {
    // Intake holds no lease, so it has no times of its own.
    const [from, to] = at ? [step.started_at, step.finished_at ?? Date.now()] : [start, steps[1]?.started_at ?? start];
    const bar = h(`i.${step.role}`);
    Object.assign(bar.style, { left: `${share(from)}%`, width: `${share(to) - share(from)}%` });
    const notes = [
      agentOf(step, steps),
      step.round && `round ${step.round + 1}`,
      step.attempt > 1 && `attempt ${step.attempt}`,
    ];
    const name = h("span", h("b", step.role), " ", h("span.muted", notes.filter(Boolean).join(", ")));
    const receipts = (step.outcome?.receipts ?? []).map(({ status, reason }) =>
      h("p", badge(word(status)), " ", reason),
    );
    const summary = h("summary", name, h("span.track", bar), h("span.score", duration(step)));
    return h("details.step", summary, h("div.stack", sentBy(step).map(message), receipts));
  });
  return steps.length > 1 && card("Timeline", h("div", rows));
}

function message({ receiver, intent, assignment, finding, remembrance }) {
  const claims = finding ? [...finding.observations, ...finding.claims] : [];
  return h(
    "div",
    h("p.meta", `${intent.replaceAll("_", " ")} → ${assignment?.agent ?? receiver}`),
    assignment && h("p", assignment.question),
    finding && (claimList(claims, new Map()) || h("p.muted", finding.error?.message ?? "It found nothing.")),
    remembrance?.memories.map((memory) => h("p", badge(word(memory.kind)), " ", memory.text)),
  );
}

export function criticCard({ steps }) {
  const critiques = steps.flatMap((step) => step.outcome?.critique ?? []);
  const rounds = critiques.map(({ round, passed, objections, rework }, at) => {
    const earlier = new Set(critiques[at - 1]?.objections.map(({ detail }) => detail));
    const fresh = objections.filter(({ detail }) => !earlier.has(detail));
    return h(
      "div.round",
      h("h3", `Round ${round + 1}`, h("small", `${count(passed.length, "claim")} passed`)),
      fresh.map(({ concern, detail }) => h("p", badge(word(concern)), " ", detail)),
      fresh.length < objections.length &&
        h("p.muted", `${count(objections.length - fresh.length, "finding")} as in the round before.`),
      rework.map(({ agent, intent, part }) =>
        h("p.rework", `Part ${part} goes to ${agent} for ${intent.replace("_", "-")}.`),
      ),
      !objections.length && !rework.length && h("p.muted", "No objections."),
    );
  });
  const endings = Map.groupBy(critiques.at(-1)?.conflicts ?? [], ({ resolution }) => word(resolution));
  const conflicts = [...endings].map(([how, alike]) =>
    h("p.round", h("b", `${count(alike.length, "conflict")} ${how === "open" ? "still open" : `settled by ${how}`}`)),
  );
  return rounds.length && card("Critic", rounds, conflicts);
}
