// Lists of memories: a search of all of them, and the queue for review.

import { get } from "../api.js";
import { html, useState } from "../html.js";
import { ClearanceNote, Empty, Heading } from "../parts/elements.js";
import { Filters, isFiltered } from "../parts/filters.js";
import { Field, Select, UserField } from "../parts/forms.js";
import { Paged } from "../parts/loading.js";
import { hiddenSensitivities, may } from "../session.js";
import { AddDialog, UploadDialog } from "./adding.js";
import { MemoryCard } from "./card.js";

const STATUSES = [["", "active"], "pending", "superseded", "retracted", "archived", "any"];

const card = (memory) => html`<${MemoryCard} key=${memory.id} memory=${memory} />`;

export function MemoryPage({ query }) {
  const [searches, setSearches] = useState(0);
  const [{ Adding, news }, setState] = useState({});
  const load = (after) => get("memories", { ...query, after });
  const refresh = () => setSearches(searches + 1);
  const actions =
    may("remember") &&
    html`
    <button name="open-upload" onClick=${() => setState({ Adding: UploadDialog })}>Upload documents</button>
    <button name="open-add" class="primary" onClick=${() => setState({ Adding: AddDialog })}>Add a memory</button>`;
  const empty = isFiltered(query)
    ? html`<${Empty} title="No memory matches">Try fewer words, or the status “any”.<//>`
    : html`<${Empty} title="Nothing is remembered yet">Add a policy or a fact, or upload a document.<//>`;
  return html`<div class="medium stack">
    <${Heading} title="Memory" actions=${actions}>What the teams know, last changed first.<//>
    ${Adding && html`<${Adding} onClose=${() => setState(({ news }) => ({ news }))}
      onAdded=${(news) => (setState({ news }), refresh())} />`}
    ${news}
    <${Filters} page="memory" query=${query} onSame=${refresh} placeholder="Words of the text, or a name in its facts">
      ${(bind, choose) => html`
        <${UserField} ...${bind("user")} />
        <${Field} label="Project" ...${bind("project")} />
        <${Field} label="Session" ...${bind("session")} />
        <${Field} label="Key" ...${bind("key")} />
        <${Field} label="Id" ...${bind("id")} />
        <${Field} label="Document" ...${bind("document")} />
        <${Select} label="Status" options=${STATUSES} ...${choose("status")} />`}
    <//>
    <${ClearanceNote} />
    <${Paged} load=${load} inputs=${[query, searches]} field="memories" empty=${empty}>${card}<//>
  </div>`;
}

export function ReviewPage() {
  const title = hiddenSensitivities().length ? "Nothing that you may see waits for review" : "Nothing waits for review";
  const empty = html`<${Empty} title=${title}>
    Memories from the web or from a model come here before they are used.
  <//>`;
  return html`<div class="narrow stack">
    <${Heading} title="Review">
      Longest waiting first. A pending memory is not used until it is approved. A flagged one is in use.
    <//>
    <${ClearanceNote}>Any of those that wait need a reviewer with a higher clearance.<//>
    <${Paged} load=${(after) => get("review", { after })} inputs=${[]} field="memories" empty=${empty}>${card}<//>
  </div>`;
}
