// Adding to memory: one statement, or whole documents. Each dialog gives `onAdded` a notice to show.

import { link } from "../address.js";
import { path, post, upload } from "../api.js";
import { html } from "../html.js";
import { MemoryLink, Notice, Reason } from "../parts/elements.js";
import { FactRows, factOf, useTeam } from "../parts/facts.js";
import { Dialog, Field, Form, Select, TeamField, useFields, UserField, useSendOnce } from "../parts/forms.js";
import { count, word } from "../parts/words.js";
import { claimableSources, SENSITIVITIES, session } from "../session.js";

const KINDS = ["fact", "preference", "constraint", "procedure", "episode"];
const usualValues = () => ({ team: session.teams[0], source: claimableSources().at(-1), user: "", project: "" });

const scopeFields = (bind) => html`
  <${UserField} placeholder="everyone" ...${bind("user")} />
  <${Field} label="Project" placeholder="every project" ...${bind("project")} />
  <${TeamField} ...${bind("team")} />`;

export function AddDialog({ onClose, onAdded }) {
  const { values, bind } = useFields({ ...usualValues(), kind: "fact", sensitivity: "internal", key: "", facts: [] });
  const team = useTeam(values.team);
  const sendOnce = useSendOnce();
  async function add() {
    const names = { user: values.user.trim(), project: values.project.trim(), key: values.key.trim() };
    const memory = { ...values, ...names, facts: values.facts.map((row) => factOf(row, team)) };
    const { id, status, reason } = await sendOnce(memory, (body) => post("memories", body));
    if (word(status) === "refused") throw new Error(`It was not stored. ${reason}`);
    onAdded(html`<${Notice} takesFocus tone=${word(status) === "active" ? "good" : "warn"}>
      <${MemoryLink} id=${id} /> is ${word(status)}. <${Reason} text=${reason} />
    <//>`);
  }
  return html`<${Dialog} title="Add a memory" onClose=${onClose}>
    <${Form} act=${add}>
      <${Field} as="textarea" label="Text" rows="3" required ...${bind("text")} />
      <div class="columns">
        <${Select} label="Kind" options=${KINDS} ...${bind("kind")} />
        <${Select} label="Source" options=${claimableSources()} ...${bind("source")} />
        <${Select} label="Sensitivity" options=${SENSITIVITIES} ...${bind("sensitivity")} />
      </div>
      <div class="columns">${scopeFields(bind)}</div>
      <div class="columns top">
        <${Field} label="Key" placeholder="refund-period" hint="A later memory with this key replaces it."
          ...${bind("key")} />
        <${Field} label="Reference" required=${values.source === "tool"} hint="Where it can be checked."
          ...${bind("source_ref")} />
      </div>
      ${session.key.may_assert_facts && html`<${FactRows} team=${team} ...${bind("facts")} />`}
      <button name="add-memory" class="primary">Remember</button>
    <//>
  <//>`;
}

export function UploadDialog({ onClose, onAdded }) {
  const { values, set, bind } = useFields({ ...usualValues(), files: [] });
  async function send() {
    const { files, ...options } = values;
    const query = Object.fromEntries(Object.entries(options).map(([name, value]) => [name, value.trim()]));
    const outcomes = [];
    for (const file of files) {
      outcomes.push(
        await upload(path`documents/${file.name}`, file, query).catch((error) => ({ error, name: file.name })),
      );
    }
    if (outcomes.every(({ error }) => error)) throw new Error(outcomes.map(({ error }) => error.message).join("\n"));
    const isWhole = ({ error, unread_pages: unread, receipts }) =>
      !error && !unread.length && receipts.every(({ status }) => ["active", "duplicate"].includes(word(status)));
    onAdded(html`<${Notice} takesFocus tone=${outcomes.every(isWhole) ? "good" : "warn"}>${outcomes.map(outcome)}<//>`);
  }
  const hint = "Markdown, text, HTML, PDF or Word. A file replaces the earlier edition of the same name.";
  return html`<${Dialog} title="Upload documents" onClose=${onClose}>
    <${Form} act=${send}>
      <${Field} label="Files" type="file" multiple required hint=${hint} onValue=${(files) => set({ files })} />
      <div class="columns">${scopeFields(bind)}</div>
      <div class="columns">
        <${Select} label="Source" options=${claimableSources()} ...${bind("source")} />
        <${Field} label="Edition" placeholder="the next number" ...${bind("edition")} />
      </div>
      <button name="upload" class="primary">Upload</button>
    <//>
  <//>`;
}

function outcome({ error, name, edition, receipts, unchanged, withdrawn, unread_pages: unread }) {
  if (error) return html`<p><b>${name} was not stored.</b> ${error.message}</p>`;
  const { pending = [], refused = [], "": invalid = [] } = Object.groupBy(receipts, ({ status }) => word(status));
  const lost = [...refused, ...invalid];
  const counts = { unchanged, "waiting for review": pending.length, refused: lost.length };
  const among = Object.entries(counts)
    .filter(([, number]) => number)
    .map(([what, number]) => `, ${number} ${what}`);
  const sentences = [
    `${count(receipts.length, "passage")}${among.join("")}.`,
    withdrawn && `${count(withdrawn, "earlier passage")} withdrawn.`,
    unread.length && `These pages are only pictures, and were not read: ${unread.join(", ")}.`,
    ...new Set(lost.map(({ reason, error }) => reason || error?.message)),
  ];
  const passages = link("memory", "", { document: name, status: pending.length ? "any" : "" });
  return html`<p><a href=${passages}>${name}</a>, edition ${edition}: ${sentences.filter(Boolean).join(" ")}</p>`;
}
