// Rows of a form that can be added and removed, such as facts.

import { button, field, h } from "./dom.js";

/** A list that grows and shrinks. `makeRow` gives a row's inputs and a function that reads them. */
export function rows(label, makeRow) {
  const readers = new Map();
  const list = h("div.stack");
  function add() {
    const [inputs, read] = makeRow();
    const row = h(
      "div.removable",
      inputs,
      button("Remove", () => (readers.delete(row), row.remove()), "quiet"),
    );
    readers.set(row, read);
    list.append(row);
    row.querySelector("input").focus();
  }
  return {
    element: h("div.stack", list, button(label, add)),
    values: () => [...readers.values()].map((read) => read()),
  };
}

export function factRow() {
  const hints = ["t1", "a, or a property", 'Ticket, c7, 120 or "text"'];
  const [subject, predicate, object] = hints.map((placeholder) => h("input.code", { placeholder, required: true }));
  return [
    h("div.columns", field("subject", subject), field("predicate", predicate), field("object or value", object)),
    () => ({ subject: subject.value.trim(), predicate: predicate.value.trim(), ...objectOrValue(object.value.trim()) }),
  ];
}

function objectOrValue(text) {
  if (/^["“].*["”]$/s.test(text)) return { value: text.slice(1, -1) };
  return /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(text) ? { value: JSON.parse(text) } : { object: text };
}
