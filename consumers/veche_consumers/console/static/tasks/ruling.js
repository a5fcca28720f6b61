// Deciding an escalated case: with facts that the rules wait for, or with a ruling between sources.

import { get, path, post } from "../api.js";
import { html } from "../html.js";
import { FactRows, factOf, useTeam } from "../parts/facts.js";
import { Dialog, Field, Form, useFields } from "../parts/forms.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { word } from "../parts/words.js";
import { session } from "../session.js";
import { Given } from "./given.js";
import { labelOf, suggestedRows } from "./suggestions.js";

/** `onRuled` gets the result of the task that decides the case, or its progress if it takes long. */
export function RulingDialog({ id, onClose, onRuled }) {
  const trace = useLoaded(() => get(path`tasks/${id}/trace`), [id]);
  return html`<${Dialog} title="Decide ${id}" onClose=${onClose}>
    <${Loaded} state=${trace}>${(value) => html`<${RulingForm} id=${id} trace=${value} onRuled=${onRuled} />`}<//>
  <//>`;
}

function RulingForm({ id, trace, onRuled }) {
  const { brief, result, subject } = trace;
  const team = useTeam(brief.team);
  const { values, set, bind } = useFields({ text: "", facts: [] });
  const waitsForFacts = result.escalations.length > 0;
  const mayAddFacts = session.key.may_assert_facts;
  const sides = result.conflicts
    .filter(({ resolution }) => word(resolution) === "open")
    .flatMap(({ claims }) => claims);

  async function rule() {
    const facts = values.facts.map((row) => factOf(row, team));
    if (waitsForFacts && !facts.length) throw new Error("The rules read only facts. Add the one that they wait for.");
    onRuled(await post(path`escalations/${id}/ruling`, { text: values.text, facts }));
  }
  const side = ({ text, evidence }) => html`<div class="spread option">
    <p>${text} <span class="cite">${evidence[0]?.ref}</span></p>
    <button name="take-side" type="button" onClick=${() => set({ text })}>This holds</button>
  </div>`;
  const suggestion = (row) => html`<button name="take-suggestion" type="button" onClick=${() => set({ facts: [row] })}>
    ${labelOf(row)}
  </button>`;
  const hint = waitsForFacts
    ? "Optional. It is kept with the decision, as an operator's document."
    : "Say what holds, in words for the person who asked. It becomes the answer.";

  return html`<${Form} act=${rule}>
    ${brief.task.question && html`<p class="answer">${brief.task.question}</p>`}
    <p class="notice warn">${result.answer}</p>
    <details open=${waitsForFacts}>
      <summary>What the case was given</summary><div class="stack"><${Given} brief=${brief} /></div>
    </details>
    ${sides.map(side)}
    ${waitsForFacts && !mayAddFacts && html`<p class="notice bad">
      This case waits for a fact, and you may not state facts.
    </p>`}
    ${waitsForFacts && mayAddFacts && html`<div class="part">
      <h3>The facts that you add</h3>
      ${team.summary && values.facts.length === 0 && html`<div class="actions">
        ${suggestedRows(result).map(suggestion)}
      </div>`}
      <${FactRows} team=${team} subject=${subject} ...${bind("facts")} />
    </div>`}
    <${Field} as="textarea" rows="2" label=${waitsForFacts ? "Your note" : "Your ruling"} hint=${hint}
      required=${!waitsForFacts} ...${bind("text")} />
    <div class="actions">
      <button name="send-ruling" class="primary">Send the decision</button>
      <small>It is recorded as ${session.key.name}'s.</small>
    </div>
  <//>`;
}
