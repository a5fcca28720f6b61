// A team's rules, and how often each had a part in a decision.

import { go, link } from "../address.js";
import { get, path } from "../api.js";
import { html } from "../html.js";
import { Card, Empty, Problem } from "../parts/elements.js";
import { Select } from "../parts/forms.js";
import { useLoaded } from "../parts/loading.js";
import { daysAgo, periodOf } from "../parts/periods.js";
import { count } from "../parts/words.js";

const PERIODS = ["1", "7", "30", "365"].map((days) => [days, days === "1" ? "today" : `the last ${days} days`]);

export function Rules({ name, team, query }) {
  const days = PERIODS.some(([each]) => each === query.days) ? query.days : "30";
  const from = daysAgo(days - 1);
  const { value: counts, error } = useLoaded(
    () => get(path`teams/${name}/rule-counts`, periodOf({ from })),
    [name, from],
  );
  const fired = new Map(counts?.rules.map(({ rule, tasks }) => [rule, tasks]));
  const others = [...fired].filter(([rule]) => !team.rules.some((each) => each.name === rule));
  const choose = (days) => go("teams", name, { days });

  function usage(rule) {
    const tasks = fired.get(rule) ?? 0;
    return counts && html`<div class="usage">
      ${
        tasks
          ? html`<a href=${link("tasks", "", { team: name, rule, from })}>${count(tasks, "task")}</a>`
          : html`<span class="muted">no task</span>`
      }
      <progress value=${tasks} max=${counts.tasks || 1} aria-label="Share of the tasks" />
    </div>`;
  }
  const rule = ({ name, text, place }) => html`<div class="rule">
    <div>
      <p class="tags">${name !== text && html`<b>${name}</b>`}<small>${place}</small></p>
      <${RuleText} text=${text} />
    </div>
    ${usage(name)}
  </div>`;

  if (!team.rules.length && !others.length) {
    return html`<${Empty} title="This team has no rules">It answers from memory and documents.<//>`;
  }
  return html`
    <div class="spread">
      <p class="muted">${counts && `Of ${count(counts.tasks, "task")}, how many have each rule in a proof.`}</p>
      <div class="unlabelled"><${Select} label="Period" options=${PERIODS} value=${days} onValue=${choose} /></div>
    </div>
    <${Problem} error=${error} />
    ${counts?.indexing && html`<p class="notice warn">Counting is still catching up, so these may be too low.</p>`}
    <div class="card rows">${team.rules.map(rule)}</div>
    ${team.remember.length > 0 && html`<${Card} title="Remembered after a decision">
      ${team.remember.map((text) => html`<${RuleText} text=${text} />`)}
    <//>`}
    ${others.length > 0 && html`<${Card} title="Also in proofs" note="axioms, and rules of earlier versions">
      ${others.map(([name]) => html`<div class="rule"><code>${name}</code>${usage(name)}</div>`)}
    <//>`}`;
}

const TOKENS = /("(?:[^"\\]|\\.)*"|\?\w+|->|\^|\bnot\b)/;
const KINDS = { '"': "literal", "?": "variable", "-": "then", "^": "and", n: "not" };

function RuleText({ text }) {
  const piece = (token, at) => (at % 2 ? html`<span class=${KINDS[token[0]]}>${token}</span>` : token);
  return html`<code class="rule-text">${text.split(TOKENS).map(piece)}</code>`;
}
