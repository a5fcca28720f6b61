// What an erasure would remove, and the button that goes through with it.

import { link } from "../address.js";
import { get, post } from "../api.js";
import { html, useState } from "../html.js";
import { Badge, Meta, Moment, Notice } from "../parts/elements.js";
import { Dialog, Form, useSendOnce } from "../parts/forms.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { memoriesAndTasks, statusOf, word } from "../parts/words.js";
import { may, session } from "../session.js";
import { targetText } from "./receipt.js";

/** `target` has a `user` or a `memory_id`. `onErased` gets the receipt. */
export function EraseDialog({ target: named, onClose, onErased }) {
  const [target, setTarget] = useState(named);
  const sendOnce = useSendOnce();
  async function erase() {
    const { erasure } = await sendOnce({ erase: target }, (command) => post("memory-commands", command));
    session.drafts.clear(); // A copy of a task may hold what has just gone.
    onErased(erasure);
  }
  const similar = (user) =>
    html`<button name="preview-similar-user" type="button" onClick=${() => setTarget({ user })}>
      Preview “${user}”
    </button>`;
  const draw = (preview) => html`
    ${
      preview.no_such_user
        ? html`<${Notice} tone="warn" takesFocus>
          There is no such user. Nothing is stored under exactly “${target.user}”.
        <//>`
        : html`<${Reach} preview=${preview} isUser=${Boolean(target.user)} />`
    }
    ${preview.similar_users.length > 0 && html`<div class="part">
      <p>These names are nearly the same. Each is another user, and is erased separately.</p>
      <div class="actions">${preview.similar_users.map(similar)}</div>
    </div>`}
    ${target.user && html`<${Mentions} name=${target.user} />`}
    ${!preview.no_such_user && html`<${Form} act=${erase}>
      <button name="erase" class="danger">Erase ${memoriesAndTasks(preview)}</button>
    <//>`}`;
  return html`<${Dialog} title="Erase ${targetText(target)}" onClose=${onClose}>
    <${Loaded} state=${useLoaded(() => get("erasure-preview", target), [target])}>${draw}<//>
  <//>`;
}

function Mentions({ name }) {
  const tasks = html`<a href=${link("tasks", "", { q: name })}>tasks</a>`;
  const memories = html`<a href=${link("memory", "", { q: name, status: "any" })}>memories</a>`;
  return html`<p class="muted">
    What only mentions this person, under another user or none, is not erased.
    ${may("read") && html` Look for the name in ${tasks} and ${memories}.`}
  </p>`;
}

function Reach({ preview, isUser }) {
  const memory = ({ text, status }) => html`<li><${Badge}>${word(status)}<//><span class="clipped">${text}</span></li>`;
  const task = (each) => html`<li>
    <${Badge}>${statusOf(each)}<//><span class="clipped">${each.task_id}</span>
    <${Meta} items=${[each.user && `user ${each.user}`, html`<${Moment} time=${each.accepted_at} />`]} />
  </li>`;
  const list = (title, total, shown, draw, unlisted) =>
    total > 0 &&
    html`<div class="part">
      <h3>${title} <small>${total.toLocaleString()}</small></h3>
      ${shown.length > 0 && html`<ul class="reach" tabindex="0" aria-label=${title}>${shown.map(draw)}</ul>`}
      ${total > shown.length && html`<small>
        ${(total - shown.length).toLocaleString()} not listed: ${unlisted}.
      </small>`}
    </div>`;
  const also = isUser
    ? "The tasks that read their memories go too."
    : "Its other versions, what derives from it and the tasks that read it go too.";
  const unlisted = "older ones, or those that you may not read";
  return html`
    <${Notice} tone="bad" takesFocus><b>This cannot be undone.</b> ${also}<//>
    ${list("Memories", preview.memories, preview.shown_memories, memory, `summaries of tasks, ${unlisted}`)}
    ${list("Tasks", preview.tasks, preview.shown_tasks, task, unlisted)}`;
}
