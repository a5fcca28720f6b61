// The form that sends a task: a new one, or a changed copy of an earlier one.

import { go } from "../address.js";
import { get, path, post } from "../api.js";
import { html, useLayoutEffect, useState } from "../html.js";
import { Card, Heading, Notice, TaskLink } from "../parts/elements.js";
import { FactRows, factOf, rowOf, useTeam } from "../parts/facts.js";
import { Field, Form, Rows, Select, TeamField, useFields, UserField, useSendOnce } from "../parts/forms.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { word } from "../parts/words.js";
import { claimableSources, session } from "../session.js";
import { proofsOf } from "./proofs.js";

const ROUTES = [["", "the cheapest"], "rules", "single", "team"];
const NAMES = ["user", "project", "session", "type"];

export function AskPage({ query: { from = "" } }) {
  const load = async () =>
    session.drafts.get(from) ?? (from ? draftOf(await get(path`tasks/${from}/trace`)) : blankDraft());
  return html`<div class="narrow stack">
    <${Heading} title=${from ? "Edit and ask again" : "Ask"}>
      ${
        from
          ? html`This is a copy of <${TaskLink} id=${from} />, which stays as it is. Deciding makes a new task.`
          : "The team answers from its rules, its memory and the documents that you give it."
      }
    <//>
    <${Loaded} state=${useLoaded(load, [from])}>${(draft) => html`<${TaskForm} from=${from} draft=${draft} />`}<//>
    ${!from && html`<${PastedTask} />`}
  </div>`;
}

const blankDraft = () => ({
  team: session.teams[0],
  question: "",
  about: "",
  ask: "",
  route: "",
  documents: [],
  facts: [],
});

function draftOf({ brief, subject }) {
  if (!brief) throw new Error("This task has no content to copy. It was erased, or has not been taken in yet.");
  const { task } = brief;
  const sources = claimableSources();
  const documentRow = ({ id, title, text, source }) => {
    const claimed = word(source) || "web";
    return { id, title, text, source: sources.includes(claimed) ? claimed : sources.at(-1) };
  };
  return {
    ...Object.fromEntries(NAMES.map((name) => [name, task[name]])),
    team: brief.team || session.teams[0],
    question: task.question,
    about: task.facts.length ? subject : "",
    ask: task.ask.join("\n"),
    route: word(task.route),
    documents: task.documents.map(documentRow),
    facts: task.facts.map(rowOf),
  };
}

function taskOf(draft, team) {
  const facts = draft.facts.map((row) => factOf(row, team));
  return {
    ...Object.fromEntries(NAMES.map((name) => [name, draft[name]?.trim()])),
    team: draft.team,
    question: draft.question,
    about: draft.about.trim() || facts[0]?.subject,
    ask: draft.ask.split("\n").filter((line) => line.trim()),
    route: draft.route,
    documents: draft.documents,
    facts,
  };
}

const submit = async (task) => go("tasks", (await post("tasks", task, { wait: 0 })).task_id);

function TaskForm({ from, draft }) {
  const { values, replace, bind } = useFields(draft);
  const [trial, setTrial] = useState();
  const team = useTeam(values.team);
  const sendOnce = useSendOnce();
  useLayoutEffect(() => void session.drafts.set(from, values), [values]);

  async function act(button) {
    const task = taskOf(values, team);
    if (button === "try-rules") setTrial({ values, report: await tryRules(task, team) });
    else await sendOnce(task, submit);
  }
  const mayTry = values.facts.length > 0 || values.ask.trim();
  const showsFacts = session.key.may_assert_facts || values.facts.length > 0;
  const source = claimableSources().at(0);
  return html`<${Form} act=${act}>
    <section class="card">
      <${TeamField} hint=${team.summary?.description} ...${bind("team")} />
      <${Field} as="textarea" label="Question" class="question" rows="2"
        placeholder=${from ? "" : "Can order 7 be refunded?"} ...${bind("question")} />
      <div class="columns">
        <${UserField} ...${bind("user")} />
        <${Field} label="Project" ...${bind("project")} />
        <${Field} label="Session" ...${bind("session")} />
        <${Field} label="Type" ...${bind("type")} />
        <${Select} label="Route" options=${ROUTES} ...${bind("route")} />
      </div>
    </section>
    <${Card} title="For the rules">
      ${showsFacts && html`<${FactRows} team=${team} ...${bind("facts")} />`}
      <div class="columns top">
        ${team.output.length > 0 && html`<${Field} label="About" class="code" placeholder=${values.facts[0]?.subject}
          hint="What the output is about. By default, the subject of the first fact." ...${bind("about")} />`}
        <${Field} as="textarea" label="Asks" class="code" rows="1" spellcheck=${false} placeholder="priority(t1, ?p)"
          hint="Optional questions for the rules, one on each line." ...${bind("ask")} />
      </div>
    <//>
    <${Card} title="Documents">
      <${Rows} noun="document" blank=${{ title: "", text: "", source }} ...${bind("documents")}>${documentFields}<//>
    <//>
    <div class="actions">
      <button name="decide-task" class="primary">Decide</button>
      ${mayTry && html`<button name="try-rules">Try the rules only</button>`}
      <button name="clear-task" type="button" class="quiet" onClick=${() => replace(blankDraft())}>
        Clear the form
      </button>
    </div>
    ${team.remember.length > 0 && html`<small>
      This team remembers its decisions, so deciding can change later ones. Trying the rules cannot.
    </small>`}
    ${trial?.values === values && html`<${Card} title="What the rules say">
      <${Notice} tone="plain" takesFocus>This was a trial. Nothing was stored.<//>
      ${proofsOf(trial.report)}
    <//>`}
  <//>`;
}

const documentFields = (_, bind) => html`<div class="stack">
  <div class="columns">
    <${Field} label="Title" ...${bind("title")} />
    <${Select} label="Source" options=${claimableSources()} ...${bind("source")} />
  </div>
  <${Field} as="textarea" label="Text" rows="4" required ...${bind("text")} />
</div>`;

/** Asks what the task would: its own asks, and those that fill the team's output. */
function tryRules({ ask, about, facts, user, project, session, team: name }, team) {
  const fields = about ? team.output.filter((field) => field.ask) : [];
  const asks = [...fields.map((field) => field.ask.replace(/\?task\b/g, () => about)), ...ask];
  return post("check", { ask: asks, facts, user, project, session, team: name });
}

function PastedTask() {
  const { values, bind } = useFields({ json: session.drafts.get(PastedTask) ?? "" });
  const sendOnce = useSendOnce();
  // The text goes as it was pasted, since reading it here would round its long numbers.
  function send() {
    session.drafts.set(PastedTask, values.json);
    const withId = ({ id }) =>
      hasId(values.json) ? values.json : values.json.replace(/{(?=\s*")/, `{"id": "${id}", `);
    return sendOnce(values, (request) => submit(withId(request)));
  }
  return html`<details open=${session.drafts.has(PastedTask) || undefined}>
    <summary>Or paste a task as JSON</summary>
    <${Form} act=${send}>
      <${Field} as="textarea" label="Task" class="code" rows="6" required spellcheck=${false} ...${bind("json")} />
      <button name="send-pasted-task">Send</button>
    <//>
  </details>`;
}

function hasId(json) {
  try {
    return Object.keys(JSON.parse(json)).some((name) => name.toLowerCase() === "id");
  } catch {
    return true; // It goes unchanged, and the server says what is wrong with it.
  }
}
