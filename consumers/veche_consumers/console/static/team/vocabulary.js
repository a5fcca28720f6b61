// The names that a team's facts, asks and output may use.

import { html } from "../html.js";
import { Card, Empty } from "../parts/elements.js";

const listed = (names) => names.join(", ");
const meaning = ({ label, comment }) => [label, comment].filter(Boolean).join(". ");
const name = (term) => html`<code title=${term.iri}><b>${term.name}</b></code>`;

const OUTPUT = {
  Field: name,
  Values: ({ choices, type }) => listed(choices) || type,
  Meaning: ({ description }) => description,
  "Filled by": ({ ask }) => (ask ? html`<code>${ask}</code>` : "the team's answer"),
};
const CLASSES = { Class: name, "A kind of": ({ parents }) => listed(parents), Meaning: meaning };
const PROPERTIES = {
  Property: name,
  Of: ({ domains }) => listed(domains) || "anything",
  Takes: ({ ranges, takes }) =>
    listed(ranges) || { individual: "an individual", value: "a value" }[takes] || "anything",
  Meaning: meaning,
};

export function Vocabulary({ team: { output, classes, properties } }) {
  if (!output.length && !classes.length && !properties.length) {
    return html`<${Empty} title="This team has no vocabulary">It has neither an ontology nor typed output.<//>`;
  }
  return [
    table("Output", OUTPUT, output),
    table("Classes", CLASSES, classes),
    table("Properties", PROPERTIES, properties),
  ];
}

/** A column that no row fills is left out. */
function table(title, cells, rows) {
  const columns = Object.entries(cells).filter(([, cell]) => rows.some(cell));
  const cellsOf = (row) =>
    columns.map(
      ([heading, cell]) => html`<td data-heading=${heading}>
    ${cell(row) || null}
  </td>`,
    );
  return rows.length > 0 && html`<${Card} title=${title}>
    <table class="terms">
      <thead><tr>${columns.map(([heading]) => html`<th scope="col">${heading}</th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr>${cellsOf(row)}</tr>`)}</tbody>
    </table>
  <//>`;
}
