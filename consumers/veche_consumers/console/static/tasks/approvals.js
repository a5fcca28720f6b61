// The queue of cases that wait for a person.

import { link } from "../address.js";
import { get } from "../api.js";
import { html, useState } from "../html.js";
import { Empty, Heading, Meta, Moment, Notice, Output, TaskLink } from "../parts/elements.js";
import { Filters, isFiltered } from "../parts/filters.js";
import { TeamField, UserField } from "../parts/forms.js";
import { Paged } from "../parts/loading.js";
import { capitalized, word } from "../parts/words.js";
import { clearance } from "../session.js";
import { whose } from "./list.js";
import { RulingDialog } from "./ruling.js";

export function ApprovalsPage({ query }) {
  const [searches, setSearches] = useState(0);
  const load = (after) => get("escalations", { ...query, after });
  const empty = isFiltered(query)
    ? html`<${Empty} title="No case matches">Try fewer words, or clear the filters.<//>`
    : html`<${Empty} title="Nothing waits for a person">
      A case comes here when a rule asks for one, or sources disagree.
    <//>`;
  return html`<div class="narrow stack">
    <${Heading} title="Approvals">Cases that a team has handed to a person, newest first.<//>
    <${Filters} page="approvals" query=${query} onSame=${() => setSearches(searches + 1)} placeholder="An id or a name">
      ${(bind, choose) => html`<${UserField} ...${bind("user")} /><${TeamField} any ...${choose("team")} />`}
    <//>
    <${Paged} load=${load} inputs=${[query, searches]} field="tasks" empty=${empty}>
      ${(task) => html`<${Case} task=${task} />`}
    <//>
  </div>`;
}

/** A decided case keeps its place in the queue, and shows what came of it. */
function Case({ task }) {
  const { task_id: id, question, waits_for: reasons } = task;
  const [isDeciding, setDeciding] = useState(false);
  const [outcome, setOutcome] = useState();
  const hidden = `Your clearance, ${clearance()}, does not open this case. Someone with a higher one must decide it.`;
  const about = [question && html`<code>${id}</code>`, html`<${Moment} time=${task.accepted_at} />`, ...whose(task)];
  return html`<article class="card case">
    <div class="spread">
      <h2><a href=${link("tasks", id)}>${question || id}</a></h2>
      <${Output} small output=${outcome?.output ?? task.output} />
    </div>
    ${outcome ? html`<${Outcome} result=${outcome} />` : html`<ul class="waits">
      ${(reasons.length ? reasons : [hidden]).map((reason) => html`<li>${capitalized(reason)}</li>`)}
    </ul>`}
    <footer>
      <${Meta} items=${about} />
      ${!outcome && reasons.length > 0 && html`<button name="decide-case" onClick=${() => setDeciding(true)}>
        Decide
      </button>`}
    </footer>
    ${isDeciding && !outcome && html`<${RulingDialog} id=${id} onClose=${() => setDeciding(false)}
      onRuled=${setOutcome} />`}
  </article>`;
}

function Outcome({ result: { task_id: id, status = "", answer } }) {
  const leads = {
    "": "The team is at work on your decision.",
    answered: "Decided.",
    escalated: "That did not settle it.",
  };
  const lead = leads[word(status)] ?? `It ended as ${word(status)}.`;
  return html`<${Notice} takesFocus tone=${word(status) === "answered" ? "good" : "warn"}>
    <b>${lead}</b> ${answer} See <${TaskLink} id=${id} />.
  <//>`;
}
