// Forms, their fields, and dialogs.

import { useListener } from "../address.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../html.js";
import { hasSeveralTeams, session } from "../session.js";
import { Problem } from "./elements.js";

/** A form's values. Spread `bind(name)` into the field that edits one. */
export function useFields(initial) {
  const [values, replace] = useState(initial);
  const set = (changes) => replace((earlier) => ({ ...earlier, ...changes }));
  const bind = (name) => ({ value: values[name] ?? "", onValue: (value) => set({ [name]: value }) });
  return { values, set, replace, bind };
}

/**
 * `sendOnce(request, send)` gives the request an id, and the same one until a reply arrives.
 * So pressing the button again after a lost reply takes effect once.
 */
export function useSendOnce() {
  const unanswered = useRef(new Map()).current;
  return async (request, send) => {
    const content = JSON.stringify(request);
    if (!unanswered.has(content)) unanswered.set(content, newId());
    const reply = await send({ id: unanswered.get(content), ...request });
    unanswered.delete(content);
    return reply;
  };
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return `console-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** Runs `act` with the name of the pressed button, one run at a time. An error is shown, and what was typed stays. */
export function Form({ act, children, ...attributes }) {
  const [{ busy, error }, setState] = useState({});
  async function submit(event) {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    try {
      await act(event.submitter?.name);
      setState({});
    } catch (error) {
      setState({ error });
    }
  }
  return html`<form onSubmit=${submit} aria-busy=${Boolean(busy)} ...${attributes}>
    ${children}<${Problem} error=${error} />
  </form>`;
}

/** A labelled control. `as` is its tag, and `suggestions` are offered while the person types. */
export function Field({ label, hint, as = "input", onValue, suggestions, children, ...attributes }) {
  const id = useId();
  const onInput = ({ target }) => onValue(target.files ? [...target.files] : target.value);
  const links = { "aria-describedby": hint && `${id}-hint`, list: suggestions && `${id}-list` };
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${as} id=${id} onInput=${onInput} ...${links} ...${attributes}>${children}<//>
    ${suggestions && html`<datalist id="${id}-list">${suggestions.map((text) => html`<option value=${text} />`)}<//>`}
    ${hint && html`<small id="${id}-hint">${hint}</small>`}
  </div>`;
}

/** Each option is a value, or a value and its label. */
export function Select({ options, ...field }) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return html`<${Field} as="select" ...${field}>
    ${pairs.map(([value, label]) => html`<option value=${value}>${label}</option>`)}
  <//>`;
}

/** Nothing, where there is no choice. With `any`, no team need be chosen. */
export function TeamField({ any, ...field }) {
  const options = any ? [["", "any"], ...session.teams] : session.teams;
  return hasSeveralTeams() && html`<${Select} label="Team" options=${options} ...${field} />`;
}

/** Someone who speaks for one user has no choice. */
export function UserField(field) {
  const { user } = session.key;
  return html`<${Field} label="User" ...${field} ...${user && { value: user, readOnly: true }} />`;
}

/** Modal while it is shown. Escape, its own button and leaving the address all call `onClose`. */
export function Dialog({ title, onClose, children }) {
  const [dialog, id] = [useRef(), useId()];
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => element.close(); // This gives the focus back to where it was.
  }, []);
  useListener("hashchange", onClose);
  return html`<dialog ref=${dialog} aria-labelledby=${id} onClose=${onClose}>
    <h2 id=${id}>${title}</h2>
    ${children}
    <button name="close-dialog" type="button" class="quiet close" aria-label="Close" onClick=${onClose}>×</button>
  </dialog>`;
}

/** Rows that can be added and removed. `children` draws one, given the row and a `bind` for its fields. */
export function Rows({ noun, value: rows, onValue, blank, children: draw }) {
  const list = useRef();
  const shown = useRef(rows.length);
  useLayoutEffect(() => {
    const inputs = [...(list.current.querySelector(".removable:last-of-type")?.querySelectorAll("input") ?? [])];
    if (rows.length > shown.current) inputs.find((input) => !input.value)?.focus();
    if (rows.length < shown.current) list.current.lastElementChild.focus();
    shown.current = rows.length;
  }, [rows.length]);
  function row(values, at) {
    const change = (name, value) => onValue(rows.with(at, { ...values, [name]: value }));
    const bind = (name) => ({ value: values[name], onValue: (value) => change(name, value) });
    const [label, remove] = [`${noun} ${at + 1}`, () => onValue(rows.toSpliced(at, 1))];
    return html`<div class="removable" role="group" aria-label=${label}>
      ${draw(values, bind)}
      <button name="remove-row" type="button" class="quiet" aria-label="Remove ${label}" onClick=${remove}>×</button>
    </div>`;
  }
  return html`<div class="stack ${noun}-rows" ref=${list}>
    ${rows.map(row)}
    <button name="add-row" type="button" onClick=${() => onValue([...rows, blank])}>Add a ${noun}</button>
  </div>`;
}
