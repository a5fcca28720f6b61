// Downloading a period's decisions for an auditor.

import { download } from "./api.js";
import { html, useState } from "./html.js";
import { ClearanceNote, Heading, Notice } from "./parts/elements.js";
import { save } from "./parts/files.js";
import { Field, Form, Select, TeamField, useFields, UserField } from "./parts/forms.js";
import { daysAgo, periodOf } from "./parts/periods.js";
import { session } from "./session.js";

const FORMATS = [
  ["csv", "CSV, for a spreadsheet"],
  ["jsonl", "JSON Lines, for a program"],
];

export function AuditPage() {
  const today = daysAgo(0);
  const { values, bind } = useFields({ from: `${today.slice(0, 8)}01`, to: today, format: "csv" });
  const [saved, setSaved] = useState();
  async function fetchExport() {
    setSaved();
    const name = `veche-audit-${session.key.tenant}-${values.from}-to-${values.to}.${values.format}`;
    const file = await download("audit", {
      ...periodOf(values),
      format: values.format,
      team: values.team,
      user: values.user?.trim(),
    });
    save(name, file);
    setSaved(file.size ? `Saved as ${name}.` : `Saved as ${name}. Nothing happened in this period, so it is empty.`);
  }
  return html`<div class="narrow stack">
    <${Heading} title="Audit export">A period's decisions, with their proofs, the team's version and who asked.<//>
    <section class="card">
      <${Form} act=${fetchExport}>
        <div class="columns">
          <${Field} label="From" type="date" required max=${values.to} ...${bind("from")} />
          <${Field} label="To" type="date" required ...${bind("to")} />
          <${Select} label="Format" options=${FORMATS} ...${bind("format")} />
        </div>
        <div class="columns">
          <${UserField} placeholder="everyone" ...${bind("user")} />
          <${TeamField} any ...${bind("team")} />
        </div>
        <p class="muted">Both days are included, in your time zone. The export has nothing that was erased.</p>
        <button name="download-audit" class="primary">Download</button>
      <//>
      ${saved && html`<${Notice}>${saved}<//>`}
    </section>
    <${ClearanceNote} />
  </div>`;
}
