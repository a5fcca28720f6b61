// Facts for the rules: shown as a table, and edited as rows of text.

import { get, path } from "../api.js";
import { html } from "../html.js";
import { session } from "../session.js";
import { Field, Rows } from "./forms.js";
import { Loaded, useLoaded } from "./loading.js";

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const QUOTED = /^["“].*["”]$/s;
const BUILT_IN = ["violation", "escalate"].map((name) => ({ name, takes: "value", ranges: ["string"] }));

export function FactTable({ facts }) {
  const row = (fact, at) => html`<tr>
    <td class=${fact.subject === facts[at - 1]?.subject ? "muted" : ""}>${fact.subject}</td>
    <td>${fact.predicate === "a" ? "is a" : fact.predicate}</td>
    <td><b>${objectText(fact) ?? "not known"}</b></td>
  </tr>`;
  return facts.length > 0 && html`<table class="facts" aria-label="Facts"><tbody>${facts.map(row)}</tbody></table>`;
}

/** The team with its vocabulary. Until that is there it has no `summary`, and its lists are empty. */
export function useTeam(name) {
  const { value, error } = useLoaded(() => get(path`teams/${name || session.teams[0]}`), [name]);
  return value ?? { classes: [], properties: [], output: [], remember: [], error };
}

/** Only the vocabulary tells whether 42 is a number, a text or a name, so the rows wait for it. */
export function FactRows({ team, subject = "", ...rows }) {
  if (!team.summary) return html`<${Loaded} state=${{ error: team.error }} />`;
  const blank = { subject: rows.value.at(-1)?.subject ?? subject, predicate: "", object: "" };
  const names = (terms) => terms.map(({ name }) => name);
  const common = { class: "code", required: true, spellcheck: false, autocomplete: "off" };
  function row({ predicate }, bind) {
    const isClass = predicate === "a";
    const example = isClass ? team.classes[0]?.name : propertyOf(team, predicate)?.ranges.join(" or ");
    return html`<div class="columns">
      <${Field} label="Subject" placeholder="t1" ...${common} ...${bind("subject")} />
      <${Field} label="Property" placeholder="a property, or “a”" suggestions=${["a", ...names(team.properties)]}
        ...${common} ...${bind("predicate")} />
      <${Field} label="Value" placeholder=${example} suggestions=${isClass ? names(team.classes) : []}
        ...${common} ...${bind("object")} />
    </div>`;
  }
  return html`<${Rows} noun="fact" blank=${blank} ...${rows}>${row}<//>`;
}

export const rowOf = (fact) => ({ ...fact, object: objectText(fact) ?? "", stored: fact });

/** A stored fact keeps its exact value and datatype for as long as its property and value are left alone. */
export function factOf({ stored, ...row }, team) {
  const [subject, predicate, text] = [row.subject.trim(), row.predicate.trim(), row.object.trim()];
  const sameProperty = stored?.predicate === predicate;
  if (sameProperty && objectText(stored) === row.object) return { ...stored, subject };
  if (sameProperty && stored.datatype) return { subject, predicate, value: unquoted(text), datatype: stored.datatype };
  return { subject, predicate, ...(predicate === "a" ? { object: text } : read(text, propertyOf(team, predicate))) };
}

function read(text, { takes, ranges = [] } = {}) {
  if (takes === "individual") return { object: text };
  if (QUOTED.test(text) || ranges.some((range) => range.endsWith("string"))) return { value: unquoted(text) };
  if (text === "true" || text === "false") return { value: text === "true" };
  if (!NUMBER.test(text)) return takes === "value" ? { value: text } : { object: text };
  // A double would change the digits of a long number.
  return text.replace(/\D/g, "").length > 15 ? { value: text, datatype: "decimal" } : { value: Number(text) };
}

const propertyOf = (team, name) => [...team.properties, ...BUILT_IN].find((property) => property.name === name.trim());
const unquoted = (text) => (QUOTED.test(text) ? text.slice(1, -1) : text);

function objectText({ object, value, datatype }) {
  if (object) return object;
  return typeof value === "string" && !datatype ? `"${value}"` : value?.toString();
}
