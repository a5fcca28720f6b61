// Finding a task.

import { link } from "../address.js";
import { get } from "../api.js";
import { html, useState } from "../html.js";
import { Badge, Empty, Heading, Meta, Moment, Output } from "../parts/elements.js";
import { Filters, isFiltered } from "../parts/filters.js";
import { Field, Select, TeamField, UserField } from "../parts/forms.js";
import { Paged } from "../parts/loading.js";
import { periodOf } from "../parts/periods.js";
import { shortAnswer, statusOf } from "../parts/words.js";
import { hasSeveralTeams, may } from "../session.js";

const STATUSES = [["", "any"], "answered", "abstained", "escalated", "running", "failed", "cancelled", "erased"];

export function TasksPage({ query }) {
  const [searches, setSearches] = useState(0);
  const { from, to, ...filters } = query;
  const load = (after) => get("tasks", { ...filters, ...periodOf({ from, to }), after });
  const empty = isFiltered(query)
    ? html`<${Empty} title="No task matches">Try fewer words, or clear the filters.<//>`
    : html`<${Empty} title="There are no tasks yet">
        They appear here as your services send them. ${may("ask") && html`<a href=${link("ask")}>Try one yourself.</a>`}
      <//>`;
  return html`<div class="medium stack">
    <${Heading} title="Tasks">Every decision, newest first. Open one to see why it was made.<//>
    <${Filters} page="tasks" query=${query} onSame=${() => setSearches(searches + 1)}
      placeholder="An id, a name, or words of the question or answer">
      ${(bind, choose) => html`
        <${UserField} ...${bind("user")} />
        <${TeamField} any ...${choose("team")} />
        <${Select} label="Status" options=${STATUSES} ...${choose("status")} />
        <${Field} label="Output" placeholder="field:value" ...${bind("output")} />
        <${Field} label="Rule" ...${bind("rule")} />
        <${Field} label="From" type="date" ...${bind("from")} />
        <${Field} label="To" type="date" ...${bind("to")} />`}
    <//>
    <${Paged} load=${load} inputs=${[query, searches]} field="tasks" class="card rows" empty=${empty}>${taskRow}<//>
  </div>`;
}

export const whose = ({ user, team, actor }) => [
  user && `user ${user}`,
  hasSeveralTeams() && team && `team ${team}`,
  actor && `sent by ${actor}`,
];

function taskRow(task) {
  const { task_id: id, question, output, followed_by: follower } = task;
  const answer = shortAnswer(task);
  const about = [question && html`<code>${id}</code>`, task.follows && `decides ${task.follows}`, ...whose(task)];
  return html`<a class="row" href=${link("tasks", id)}>
    <${Badge}>${follower ? "decided" : statusOf(task)}<//>
    <div><p class="title">${question || id}</p><${Meta} items=${about} /></div>
    <div class="outcome">${answer && html`<b>${answer}</b>`}<${Output} small output=${output} /></div>
    <span class="meta"><${Moment} time=${task.accepted_at} /></span>
  </a>`;
}
