// The form that tries a task.

import { post, session } from "./api.js";
import { card, field, form, h, heading, taskPage, word } from "./dom.js";
import { factRow, rows } from "./fact_rows.js";

export function askPage() {
  const { key, team, classes, properties } = session.identity;
  const question = h("textarea.question", { rows: 3, placeholder: "Can order 7 be refunded?" });
  const asks = h("textarea.code", { rows: 2, placeholder: "priority(t1, ?p)", spellcheck: false });
  const names = Object.fromEntries(["user", "project", "session", "type"].map((name) => [name, h("input")]));
  Object.assign(names.user, { value: key.user, readOnly: Boolean(key.user) });
  const route = h(
    "select",
    h("option", { value: "" }, "cheapest"),
    ["rules", "single", "team"].map((name) => h("option", name)),
  );
  const documents = rows("Add a document", documentRow);
  const facts = rows("Add a fact", factRow);

  const task = () => ({
    ...Object.fromEntries(Object.entries(names).map(([name, input]) => [name, input.value.trim()])),
    question: question.value,
    route: route.value,
    ask: asks.value.split("\n").filter((line) => line.trim()),
    documents: documents.values(),
    facts: facts.values(),
  });
  const scope = Object.entries(names).map(([name, input]) => field(name, input));
  const vocabulary = `Classes: ${classes.join(", ") || "none"}. Properties: ${properties.join(", ") || "none"}.`;
  const pasted = h("textarea.code", { rows: 6, required: true, spellcheck: false });

  return h(
    "div.narrow.stack",
    heading("Try a task", `The ${team} team answers from memory, your documents and its rules.`),
    form(
      () => submit(task()),
      h("section.card", field("question", question), h("div.columns", scope, field("route", route))),
      card("Documents", documents.element),
      card("Rules", field("asks, one on each line", asks, vocabulary), key.may_assert_facts && facts.element),
      h("div.actions", h("button.primary", "Decide")),
    ),
    h(
      "details",
      h("summary", "Or paste a task as JSON"),
      form(() => submit(pasted.value), field("task", pasted), h("button.plain", "Send")),
    ),
  );
}

async function submit(task) {
  location.hash = taskPage((await post("tasks", task, { wait: 0 })).task_id);
}

function documentRow() {
  const sources = ["web", "user", "tool", "operator"];
  const allowed = sources.slice(0, sources.indexOf(word(session.identity.key.highest_source)) + 1);
  const [title, text] = [h("input"), h("textarea", { rows: 4, required: true })];
  const source = h(
    "select",
    allowed.map((name) => h("option", name)),
  );
  return [
    h("div.stack", h("div.columns", field("title", title), field("source", source)), field("text", text)),
    () => ({ title: title.value, text: text.value, source: source.value }),
  ];
}
