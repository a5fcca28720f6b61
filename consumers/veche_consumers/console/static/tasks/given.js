// All that a task came with.

import { html } from "../html.js";
import { Badge, Card, TaskLink } from "../parts/elements.js";
import { FactTable } from "../parts/facts.js";
import { word } from "../parts/words.js";

const OPEN_CHARACTERS = 600;
const TITLE_CHARACTERS = 120;

/** As much of a question as suits a heading. A longer one, such as a whole email, is among what was given. */
export function opening(question) {
  const characters = [...question.slice(0, 2 * TITLE_CHARACTERS + 1)];
  return characters.length > TITLE_CHARACTERS ? `${characters.slice(0, TITLE_CHARACTERS).join("")}…` : question;
}

export function GivenCard({ brief }) {
  const { question, facts, documents, ask, follows } = brief.task;
  const isBare = ![facts, documents, ask, brief.turns].some((list) => list.length);
  const isLong = opening(question) !== question;
  return html`<${Card} title="What it was given" note=${follows && "with the case that it decides"}>
    ${isLong && html`<div class="part"><h3>Question</h3><p class="prose">${question}</p></div>`}
    ${isBare && !isLong ? html`<p class="muted">Only the question.</p>` : html`<${Given} brief=${brief} />`}
  <//>`;
}

export function Given({ brief: { task, turns } }) {
  const part = (title, items, content) => items.length > 0 && html`<div class="part"><h3>${title}</h3>${content}</div>`;
  return html`
    ${part("Facts", task.facts, html`<${FactTable} facts=${task.facts} />`)}
    ${part(
      "Asks",
      task.ask,
      task.ask.map((ask) => html`<code>${ask}</code>`),
    )}
    ${part("Documents", task.documents, task.documents.map(givenDocument))}
    ${part("Earlier in the session", turns, turns.map(turn))}`;
}

const givenDocument = ({
  id,
  title,
  source,
  text,
}) => html`<details class="document" open=${text.length <= OPEN_CHARACTERS}>
  <summary>
    ${title && html`<b>${title}</b> `}<span class="cite">${id}</span> <${Badge}>${word(source) || "web"}<//>
  </summary>
  <blockquote>${text}</blockquote>
</details>`;

const turn = ({ task_id: id, question, answer }) => html`<div>
  <p>${question} <small><${TaskLink} id=${id} /></small></p>
  <p class="muted">${answer}</p>
</div>`;
