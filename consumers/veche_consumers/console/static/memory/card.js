// One memory, with what its reader may do to it. It keeps its place in a list, and shows there what became of it.

import { link } from "../address.js";
import { get, path } from "../api.js";
import { EraseDialog } from "../erasure/preview.js";
import { html, useState } from "../html.js";
import { Badge, MemoryLink, MemoryText, Meta, Moment, Notice, Reason, TaskLink } from "../parts/elements.js";
import { FactTable } from "../parts/facts.js";
import { memoriesAndTasks, word } from "../parts/words.js";
import { may } from "../session.js";
import { ApproveDialog, CorrectDialog, RetractDialog } from "./deciding.js";

/** On the memory's own page, `onChange` gets the id of the memory that now stands in its place, if any. */
export function MemoryCard({ memory: first, onChange }) {
  const [{ memory, news, Action, erasure }, setState] = useState({ memory: first });
  const open = (Action) => () => setState({ memory, Action });
  const close = () => setState((state) => ({ ...state, Action: null }));

  async function showDecision({ id, ...news }) {
    setState({ memory: (await get(path`memories/${id}`)).memory, news });
    onChange?.(id);
  }
  if (erasure) {
    return html`<article class="card"><${Notice} takesFocus>
      Erased ${memoriesAndTasks(erasure)}. <a href=${link("erasure", erasure.revision)}>Open the receipt</a>
    <//></article>`;
  }
  const status = word(memory.status);
  const isOpen = may("review") && ["active", "pending"].includes(status);
  const waits = status === "pending" || memory.standing.flagged;
  return html`<article class="card memory">
    <div class="tags">
      <${Badge}>${status}<//>
      ${memory.standing.flagged && html`<${Badge}>flagged<//>`}
      <${Badge}>${word(memory.sensitivity) || "internal"}<//>
      <span class="muted">${word(memory.kind)} from ${word(memory.source)}</span>
      <code class="id">${memory.id}</code>
    </div>
    <p class="text"><${MemoryText} memory=${memory} /></p>
    ${!memory.decision && html`<${FactTable} facts=${memory.facts} />`}
    ${(waits || status !== "active") && html`<p class="muted"><${Reason} text=${memory.standing.reason} /></p>`}
    ${news && html`<${Decision} ...${news} />`}
    <footer>
      <${Meta} items=${particulars(memory)} />
      <div class="actions">
        ${isOpen && waits && html`<button name="open-approve" class="primary" onClick=${open(ApproveDialog)}>
          Approve
        </button>`}
        ${isOpen && !memory.decision && !memory.row && html`<button name="open-correct" onClick=${open(CorrectDialog)}>
          Correct
        </button>`}
        ${isOpen && html`<button name="open-retract" onClick=${open(RetractDialog)}>
          ${status === "pending" ? "Turn down" : "Retract"}
        </button>`}
        ${!onChange && html`<a class="button quiet" href=${link("memory", memory.id)}>History</a>`}
        ${may("erase") && html`<button name="open-erase" class="quiet" onClick=${open(EraseDialog)}>Erase</button>`}
      </div>
    </footer>
    ${Action && html`<${Action} memory=${memory} target=${{ memory_id: memory.id }} onClose=${close}
      onDecided=${showDecision} onErased=${(erasure) => (setState({ erasure }), onChange?.(null))} />`}
  </article>`;
}

function particulars(memory) {
  const { origin, standing } = memory;
  const filter = (name, value) => value && html`${name} <a href=${link("memory", "", { [name]: value })}>${value}</a>`;
  return [
    ...["user", "project", "session", "key"].map((name) => filter(name, memory[name])),
    origin && html`${filter("document", origin.document)}, edition ${origin.edition}`,
    origin?.page && `page ${origin.page}`,
    memory.author && `by ${memory.author}`,
    !origin && !memory.decision && memory.source_ref,
    memory.task_id && html`left by <${TaskLink} id=${memory.task_id} />`,
    ...memory.tags,
    memory.expires_at && html`expires <${Moment} time=${memory.expires_at} />`,
    `confidence ${standing.confidence.toFixed(2)}`,
    standing.at && html`<${Moment} time=${standing.at} />`,
  ];
}

function Decision({ text, tone, replaced, tasks = [] }) {
  const links = tasks.map((id, at) => html`${at > 0 && ", "}<${TaskLink} id=${id} />`);
  return html`<${Notice} takesFocus tone=${tone}>
    ${text}${replaced && html` It replaces <${MemoryLink} id=${replaced} />.`}
    ${tasks.length > 0 && html` These tasks used it: ${links}.`}
  <//>`;
}
