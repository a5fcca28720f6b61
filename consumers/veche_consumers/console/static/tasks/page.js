// One task: its answer and the reason, what it was given, and then how the team got there.

import { link } from "../address.js";
import { changes, get, path } from "../api.js";
import { html, useEffect, useState } from "../html.js";
import { Badge, Card, Details, Heading, Meta, Moment, Problem, TaskLink } from "../parts/elements.js";
import { Loaded } from "../parts/loading.js";
import { capitalized, count, statusOf, word } from "../parts/words.js";
import { may } from "../session.js";
import { AnswerCard } from "./answer.js";
import { CriticCard, GatesCard } from "./checks.js";
import { ContextCard, EvidenceCard } from "./evidence.js";
import { FlowCard } from "./flow.js";
import { GivenCard, opening } from "./given.js";
import { ProofsCard } from "./proofs.js";

const WRITEBACK_MILLISECONDS = 1000;

export function TaskPage({ name: id }) {
  const { trace, progress, error, reload } = useTrace(id);
  if (error && !trace) return html`<${Heading} title=${id} /><${Problem} error=${error} />`;
  return html`<${Loaded} state=${{ value: trace }}>
    ${({ brief, result }) => html`
      <${TaskHeading} id=${id} trace=${trace} />
      <${Problem} error=${error} />
      <div class="split">
        <div class="stack">
          <${AnswerCard} id=${id} trace=${trace} progress=${progress} onChange=${reload} />
          ${brief && html`
            <${GivenCard} brief=${brief} />
            <${EvidenceCard} trace=${trace} />
            <${ProofsCard} verdicts=${result ?? brief} />`}
        </div>
        ${brief && html`<div class="stack">
          <${RecordCard} trace=${trace} />
          <${ContextCard} brief=${brief} />
          <${CriticCard} steps=${trace.steps} />
          <${GatesCard} gates=${result?.gates ?? []} />
        </div>`}
      </div>
      ${brief && trace.steps.length > 1 && html`<${FlowCard} trace=${trace} />`}`}
  <//>`;
}

/** The trace, kept current until the task has ended. */
function useTrace(id) {
  const [state, setState] = useState({});
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    const visit = new AbortController();
    async function fetchTrace(progress) {
      const trace = await get(path`tasks/${id}/trace`);
      if (!visit.signal.aborted) setState({ trace, progress });
      return trace;
    }
    async function follow() {
      let trace = await fetchTrace();
      if (!trace.result) for await (const progress of changes(id, visit.signal)) trace = await fetchTrace(progress);
      if (!trace.result) throw new Error("The connection was lost. Reload the page.");
      if (!awaitsWriteback(trace)) return;
      await new Promise((resume) => setTimeout(resume, WRITEBACK_MILLISECONDS));
      if (!visit.signal.aborted) await fetchTrace();
    }
    follow().catch((error) => visit.signal.aborted || setState(({ trace }) => ({ trace, error })));
    return () => visit.abort();
  }, [reloads]);
  return { ...state, reload: () => setReloads(reloads + 1) };
}

function awaitsWriteback({ result, steps }) {
  const { role, outcome } = steps.at(-1) ?? {};
  return statusOf(result) === "answered" && role !== "intake" && !(role === "writeback" && outcome);
}

const titleOf = ({ brief, subject }, id) =>
  brief ? opening(brief.task.question) || `Decision on ${subject || id}` : id;

function TaskHeading({ id, trace }) {
  const { brief, result } = trace;
  const again =
    brief && may("ask") && html`<a class="button" href=${link("ask", "", { from: id })}>Edit and ask again</a>`;
  const status = html`<${Badge}>${trace.followed_by ? "decided" : result ? statusOf(result) : "running"}<//>`;
  return html`<${Heading} title=${titleOf(trace, id)} actions=${again}>
    <${Meta} items=${[status, html`<code>${id}</code>`, brief && html`<${Moment} time=${brief.sent_at} />`]} />
  <//>`;
}

function RecordCard({ trace: { brief, result } }) {
  const { user, project, session, type, follows, origin } = brief.task;
  const { model_calls: calls, input_tokens: read, output_tokens: written } = result?.usage ?? {};
  const team = brief.team || "default";
  const details = {
    "Sent by": brief.actor,
    "Cancelled by": result?.cancelled_by,
    Input: origin?.input,
    Event: origin?.topic && `${origin.topic}, partition ${origin.partition}, offset ${origin.offset}`,
    Decides: follows && html`<${TaskLink} id=${follows} />`,
    User: user && html`<a href=${link("tasks", "", { user })}>${user}</a>`,
    Project: project,
    Session: session,
    Type: type,
    Team: html`<a href=${link("teams", team)}>${team}</a> <code class="muted">${brief.team_version}</code>`,
    Route: html`${capitalized(word(brief.route))}. <span class="muted">${brief.route_reason}</span>`,
    Model: calls && `${count(calls, "call")}, ${count(read + written, "token")}`,
  };
  return html`<${Card} title="Record"><${Details} of=${details} /><//>`;
}
