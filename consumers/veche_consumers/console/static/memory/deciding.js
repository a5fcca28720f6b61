// A reviewer's decisions on one memory. Each dialog gives `onDecided` the memory to show, and what to say of it.

import { post } from "../api.js";
import { html, useState } from "../html.js";
import { FactRows, factOf, rowOf, useTeam } from "../parts/facts.js";
import { Dialog, Field, Form, useFields, useSendOnce } from "../parts/forms.js";
import { word } from "../parts/words.js";

const isPending = (memory) => word(memory.status) === "pending";

export function ApproveDialog(props) {
  const { id, text } = props.memory;
  return html`<${Decision} ...${props} title="Approve this memory" done="Approved." action=${{ approve: { id } }}
    button=${html`<button name="approve" class="primary">Approve</button>`}>
    <blockquote>${text}</blockquote>
  <//>`;
}

export function RetractDialog(props) {
  const { id, text } = props.memory;
  const [outdated, setOutdated] = useState(false);
  const [verb, done] = isPending(props.memory) ? ["Turn down", "Turned down."] : ["Retract", "Retracted."];
  return html`<${Decision} ...${props} title="${verb} this memory" done=${outdated ? "Marked out of date." : done}
    action=${{ retract: { id, outdated } }} button=${html`<button name="retract" class="primary">${verb}</button>`}>
    <blockquote>${text}</blockquote>
    ${!isPending(props.memory) && html`<label class="check">
      <input type="checkbox" checked=${outdated} onChange=${({ target }) => setOutdated(target.checked)} />
      <span>It was right once. <small>Otherwise it counts as wrong, and what it replaced comes back.</small></span>
    </label>`}
  <//>`;
}

export function CorrectDialog(props) {
  const { memory } = props;
  const team = useTeam(memory.team);
  const { values, bind } = useFields({ text: memory.text, facts: memory.facts.map(rowOf) });
  const facts = values.facts.map((row) => factOf(row, team));
  const keepsFacts = JSON.stringify(facts) === JSON.stringify(memory.facts);
  const action = { correct: { id: memory.id, replacement: { text: values.text, facts } } };
  const [label, done] = isPending(memory)
    ? ["Correct and approve", "Corrected and approved."]
    : ["Correct", "Corrected."];
  return html`<${Decision} ...${props} title="Correct this memory" done=${done} action=${action}
    button=${html`<button name="correct" class="primary">${label}</button>`}>
    <${Field} as="textarea" label="Text" rows="4" required ...${bind("text")} />
    ${memory.facts.length > 0 && html`
      <p class="notice warn">The rules read these facts, and not the text. Change them too, or confirm them.</p>
      <${FactRows} team=${team} ...${bind("facts")} />
      ${keepsFacts && html`<label class="check"><input type="checkbox" required />These facts still hold</label>`}`}
  <//>`;
}

/** The command names the revision that the reviewer saw, so it cannot undo a colleague's decision unnoticed. */
function Decision({ memory, title, done, action, button, onClose, onDecided, children }) {
  const { values, bind } = useFields({ note: "" });
  const sendOnce = useSendOnce();
  async function decide() {
    const command = { ...action, note: values.note, team: memory.team, seen_revision: memory.standing.revision };
    try {
      const { receipts, affected_tasks: tasks } = await sendOnce(command, (body) => post("memory-commands", body));
      await onDecided({ id: receipts[0].id, text: done, replaced: action.correct?.id, tasks });
    } catch (error) {
      if (error.status !== 409) throw error;
      await onDecided({ id: memory.id, text: `${error.message} Nothing was changed.`, tone: "warn" });
    }
  }
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <${Form} act=${decide}>
      ${children}
      <${Field} label="Note" hint="Optional. It goes into the history, with your name." ...${bind("note")} />
      ${button}
    <//>
  <//>`;
}
