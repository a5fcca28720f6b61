// The tasks that a team's shadow decided otherwise, each beside what was published.

import { get, path } from "../api.js";
import { html } from "../html.js";
import { Badge, Card, Empty, Meta, Moment, Output, TaskLink } from "../parts/elements.js";
import { Paged } from "../parts/loading.js";
import { count, statusOf } from "../parts/words.js";
import { proofsOf } from "../tasks/proofs.js";

export function Shadow({ name, team }) {
  const { shadow } = team.summary;
  if (!shadow) {
    return html`<${Empty} title="This team has no shadow">
      A shadow decides the same tasks with no effects, so that you can compare a new version first.
      <code class="command">veche team activate FOLDER --name ${name} --shadow</code>
    <//>`;
  }
  const totals = {
    "decided otherwise": shadow.different,
    "decided alike": shadow.same,
    skipped: shadow.skipped,
    waiting: shadow.waiting,
  };
  const particulars = [
    html`version <code>${shadow.version}</code>`,
    `from ${shadow.folder}`,
    html`since <${Moment} time=${shadow.started_at} />`,
    shadow.actor && `started by ${shadow.actor}`,
  ];
  const empty = html`<${Empty} title="No differences so far">
    The shadow gets the tasks that arrive after its start.
  <//>`;
  return html`
    <${Card} title="The shadow">
      <dl class="output">
        ${Object.entries(totals).map(([what, number]) => html`<div>
          <dt>${what}</dt><dd>${number.toLocaleString()}</dd>
        </div>`)}
      </dl>
      ${Object.entries(shadow.skipped_since).map(([why, number]) => html`<p class="muted">
        ${count(number, "task")} skipped, since ${why}.
      </p>`)}
      <${Meta} items=${particulars} />
    <//>
    <${Paged} load=${(after) => get(path`teams/${name}/differences`, { after })} inputs=${[name]} field="differences"
      empty=${empty}>${difference}<//>`;
}

const difference = ({ task_id: id, changes, compared_at: at, live, shadow }) => html`<article class="card case">
  <div class="spread">
    <h2><${TaskLink} id=${id} /></h2>
    <${Meta} items=${[`differs in ${changes.join(", ")}`, html`<${Moment} time=${at} />`]} />
  </div>
  <div class="sides">${side("In force", live)}${side("Shadow", shadow)}</div>
</article>`;

function side(title, result) {
  const proofs = proofsOf(result);
  return html`<div class="part">
    <h3>${title}</h3>
    <div class="tags"><${Badge}>${statusOf(result)}<//><${Output} small output=${result.output} /></div>
    <p class="prose">${result.answer}</p>
    ${proofs.length > 0 && html`<details><summary>Proofs</summary><div class="stack">${proofs}</div></details>`}
  </div>`;
}
