// Building the page. Every string becomes a text node, so nothing that a user wrote can be markup.

/** `h("p.note", {title}, ...children)`. The properties are optional, and empty children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

/** "answered" for STATUS_ANSWERED. */
export const word = (name) =>
  name
    .replace(/^(MEMORY_STATUS|[A-Z]+)_/, "")
    .toLowerCase()
    .replaceAll("_", " ");

const TONES = {
  good: ["answered", "active", "true", "passed"],
  warn: ["escalated", "pending", "unknown", "flagged", "personal", "conflict", "coverage", "evidence", "open"],
  bad: ["failed", "invalid", "false", "retracted", "refused", "restricted", "risk", "violation", "overruled"],
  busy: ["running"],
};

export function badge(text) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(text)) ?? "plain";
  return h(`span.badge.${tone}`, text);
}

export const card = (title, ...children) => h("section.card", h("h2", title), children);
export const heading = (title, lead) => h("header.heading", h("h1", title), lead && h("p.muted", lead));
export const field = (label, input, hint) => h("label.field", h("span", label), input, hint && h("small", hint));
export const problem = (error) => h("p.problem", { role: "alert" }, error.message);
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const taskPage = (id) => `#/tasks/${encodeURIComponent(id)}`;

export function moment(time) {
  const text = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h("time", { dateTime: time, title: time }, text);
}

export const button = (label, onclick, style = "plain") => h(`button.${style}`, { type: "button", onclick }, label);

/** A form that is disabled while `act` runs, and that shows its error and keeps what was typed. */
export function form(act, ...children) {
  const fields = h("fieldset", children);
  const notice = h("div");
  async function onsubmit(event) {
    event.preventDefault();
    fields.disabled = true;
    notice.replaceChildren();
    try {
      await act();
    } catch (error) {
      notice.append(problem(error));
    }
    fields.disabled = false;
  }
  return h("form", { onsubmit }, fields, notice);
}

/** Asks before acting. The dialog stays open if `act` fails. */
export function confirmation({ title, verb, danger, act }, ...children) {
  const actions = h(
    "div.actions",
    h(`button.${danger ? "danger" : "primary"}`, verb),
    button("Back", () => dialog.close()),
  );
  const body = form(async () => (await act(), dialog.close()), children, actions);
  const dialog = h("dialog", { onclose: () => dialog.remove() }, h("h2", title), body);
  document.body.append(dialog);
  dialog.showModal();
}

/** Fills `list` a page at a time. `load(after)` gives the items and the cursor of the next page. */
export async function paged(list, load, nothing) {
  let after;
  async function extend() {
    const [items, next] = await load(after);
    list.append(...items);
    after = next;
    more.hidden = !next;
  }
  const more = form(extend, h("button.plain", "Show more"));
  await extend();
  return list.children.length ? h("div.stack", list, more) : h("p.empty", nothing);
}
