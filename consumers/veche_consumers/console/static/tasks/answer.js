// A task's answer with its reasons in words, and what a person can do about it.

import { path, post } from "../api.js";
import { html, useState } from "../html.js";
import { Card, MemoryLink, Notice, Output, Problem, TaskLink } from "../parts/elements.js";
import { Form } from "../parts/forms.js";
import { count, shortAnswer, statusOf, timeText, word } from "../parts/words.js";
import { may } from "../session.js";
import { Claims, Nearest, sourcesOf } from "./evidence.js";
import { ORIGINS } from "./proofs.js";
import { RulingDialog } from "./ruling.js";

const WAITS = {
  WAITING_FOR_TURN: "It waits for its turn, since many tasks are running.",
  WAITING_FOR_RATE: "It waits, since the tenant is at its limit of tasks per second.",
  WAITING_FOR_BUDGET: "It waits, since the tenant has reached its limit on spending.",
  WAITING_FOR_SESSION: "It waits for an earlier task of its session.",
  WAITING_FOR_COMMANDS: "It waits for a memory command that must come first.",
  WAITING_FOR_CASE: "It waits for the task that it follows.",
};

export function AnswerCard({ id, trace, progress, onChange }) {
  const { result } = trace;
  if (!result) {
    return html`<${Card} title="Answer">
      <p class="muted">
        ${progress?.queued ? "It waits for a worker." : (WAITS[progress?.waiting_for] ?? "The team is at work.")}
      </p>
      ${may("ask") && html`<${Form} act=${() => post(path`tasks/${id}/cancel`)}>
        <button name="cancel-task">Cancel the task</button>
      <//>`}
    <//>`;
  }
  const status = statusOf(result);
  if (status === "erased") {
    return html`<${Card} title="Answer"><p class="answer">The content of this task was erased.</p><//>`;
  }
  const sources = sourcesOf(trace);
  const isRated = ["answered", "abstained"].includes(status);
  // A plain question gives the rules nothing to decide, so its answer should not lead with that.
  const showsOutput =
    trace.brief?.task.facts.length || Object.values(result.output ?? {}).some((value) => value !== null);
  const prose = proseOf(trace);
  return html`<${Card} title="Answer">
    ${status === "escalated" && html`<${Escalation} id=${id} follower=${trace.followed_by} onChange=${onChange} />`}
    ${shortAnswer(result) && html`<p class="short-answer">${result.short_answer}</p>`}
    ${showsOutput && html`<${Output} output=${result.output} />`}
    ${prose && html`<p class="answer">${prose}</p>`}
    <${Problem} error=${result.error?.message !== result.answer && result.error} />
    <${Claims} claims=${result.claims.filter(({ basis }) => word(basis) !== "proved")} sources=${sources} />
    <${Nearest} nearest=${result.nearest} sources=${sources} />
    <${Reasons} trace=${trace} />
    ${result.caveats.map((caveat) => html`<p class="notice warn">${caveat}</p>`)}
    <footer>
      ${isRated && html`<${Feedback} id=${id} standing=${trace.feedback} />`}
      <${CopyButton} text=${plainText(trace)} />
    </footer>
  <//>`;
}

/** The answer without the rules' verdicts, which are shown with their grounds. */
function proseOf({ result, explanations }) {
  const isExplained = (line) => explanations.some(({ verdict }) => verdict.startsWith(line));
  const rest = explanations.reduce((text, { verdict }) => text.replace(verdict, ""), result.answer);
  return rest
    .split("\n")
    .filter((line) => !line.trim() || !isExplained(line.trim()))
    .join("\n")
    .trim();
}

const isUndecided = ({ field }, result) => Boolean(field) && (result.output?.[field] ?? null) === null;

/** An ask can say what an output field does. */
const distinct = (explanations) =>
  [...Map.groupBy(explanations, ({ verdict }) => verdict).values()].map(([one]) => one);

function Reasons({ trace: { explanations, result } }) {
  const reason = ({ verdict, grounds, more_grounds: more }) => html`<div class="reason">
    <p class="answer">${verdict}</p>
    ${grounds.length > 0 && html`<ul class="grounds">
      ${grounds.map((step) => html`<li>${step.fact} <small>${groundSource(step)}</small></li>`)}
      ${more > 0 && html`<li class="muted">and ${count(more, "more fact")}, in the proof</li>`}
    </ul>`}
  </div>`;
  const { true: open = [], false: decided = [] } = Object.groupBy(distinct(explanations), (each) =>
    isUndecided(each, result),
  );
  return html`${decided.map(reason)}
    ${open.map(({ field, verdict }) => html`<details>
      <summary>Why ${field} is undecided</summary><p>${verdict}</p>
    </details>`)}`;
}

function groundSource({ origin, memory_id: memory, task_id: task }) {
  if (task) return html`decided in <${TaskLink} id=${task} />`;
  if (memory) return html`from memory <${MemoryLink} id=${memory} />`;
  return word(origin) !== "absence" && ORIGINS[word(origin)]; // An absence says so itself.
}

/** For pasting into a reply. */
function plainText(trace) {
  const reasons = distinct(trace.explanations)
    .filter((each) => !isUndecided(each, trace.result))
    .map(({ verdict, grounds }) => [verdict, ...grounds.map(({ fact }) => `- ${fact}`)].join("\n"));
  return [proseOf(trace), ...reasons].filter(Boolean).join("\n\n");
}

function CopyButton({ text }) {
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  // Browsers have a clipboard only over HTTPS and on loopback.
  return navigator.clipboard && text && html`<${Form} act=${copy}>
    <button name="copy-explanation" class="quiet" aria-live="polite">
      ${copied ? "Copied" : "Copy the explanation"}
    </button>
  <//>`;
}

function Escalation({ id, follower, onChange }) {
  const [isDeciding, setDeciding] = useState(false);
  const [decidedBy, setDecidedBy] = useState();
  if (follower || decidedBy) {
    return html`<${Notice} takesFocus=${decidedBy}>
      A person has taken this case up. See <${TaskLink} id=${follower || decidedBy} />.
    <//>`;
  }
  return html`<div class="notice warn spread">
    This case waits for a person.
    ${may("review") && html`<button name="decide-here" class="primary" onClick=${() => setDeciding(true)}>
      Decide
    </button>`}
    ${isDeciding && html`<${RulingDialog} id=${id} onClose=${() => setDeciding(false)}
      onRuled=${({ task_id }) => (setDecidedBy(task_id), onChange())} />`}
  </div>`;
}

function Feedback({ id, standing }) {
  const [sent, setSent] = useState();
  async function send(button) {
    const correct = button === "mark-right";
    await post(path`tasks/${id}/feedback`, { correct });
    setSent({ correct, given_at: new Date() });
  }
  const given = standing ?? sent;
  if (given) {
    return html`<${Notice} tone="plain" takesFocus=${sent}>
      Marked ${given.correct ? "right" : "wrong"} ${given.actor && `by ${given.actor} `}on ${timeText(given.given_at)}.
    <//>`;
  }
  return may("feedback") && html`<${Form} act=${send}>
    <div class="actions">
      <span class="muted">Was this right?</span>
      <button name="mark-right">Yes</button>
      <button name="mark-wrong">No</button>
    </div>
  <//>`;
}
