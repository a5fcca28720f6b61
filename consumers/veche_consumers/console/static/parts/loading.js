// Fetching what a page shows: one thing, or a list a page at a time.

import { html, useEffect, useRef, useState } from "../html.js";
import { Problem } from "./elements.js";
import { Form } from "./forms.js";

/** Runs `load` whenever `inputs` change, and gives its `value` or `error`. An outdated reply is dropped. */
export function useLoaded(load, inputs) {
  const [state, setState] = useState({});
  const key = JSON.stringify(inputs);
  useEffect(() => {
    let isCurrent = true;
    const settle = (outcome) => isCurrent && setState({ key, ...outcome });
    Promise.resolve()
      .then(load)
      .then(
        (value) => settle({ value }),
        (error) => settle({ error }),
      );
    return () => (isCurrent = false);
  }, [key]);
  return state.key === key ? state : {};
}

/** `children` draws the value, once it is there. */
export function Loaded({ state: { value, error }, children: draw }) {
  if (error) return html`<${Problem} error=${error} />`;
  return value === undefined ? html`<p class="loading">Loading…</p>` : draw(value);
}

/**
 * A list that grows a page at a time. `load(after)` fetches a page, whose `field` holds the items, and `children`
 * draws one. The list starts again when `inputs` change. Coming back from a link in it returns to that link.
 */
export function Paged({ load, inputs, ...list }) {
  async function loadUpToPlace() {
    const pages = [await load()];
    while (pages.length < history.state?.pages && pages.at(-1).next) pages.push(await load(pages.at(-1).next));
    return pages;
  }
  return html`<${Loaded} state=${useLoaded(loadUpToPlace, inputs)}>
    ${(first) => html`<${Pages} first=${first} load=${load} ...${list} />`}
  <//>`;
}

function Pages({ first, load, field, empty, class: look = "stack", children: draw }) {
  const [pages, setPages] = useState(first);
  const list = useRef();
  const items = pages.flatMap((page) => page[field]);
  const { next, indexing } = pages.at(-1);

  function markPlace({ target }) {
    const href = target.closest("a")?.getAttribute("href");
    if (href) history.replaceState({ pages: pages.length, item: position(target), href }, "");
  }
  const position = (target) => [...list.current.children].findIndex((item) => item.contains(target));
  useEffect(() => {
    if (!list.current) return;
    const { href, item } = history.state ?? {};
    const target =
      pages === first
        ? (href && list.current.querySelector(`a[href="${CSS.escape(href)}"]`)) || list.current.children[item]
        : list.current.children[items.length - pages.at(-1)[field].length];
    if (pages === first) target?.scrollIntoView({ block: "center" });
    (target?.querySelector("a, button") ?? target)?.focus();
  }, [pages]);

  return html`
    ${indexing && html`<p class="notice warn">The search is still catching up, so some matches may be missing.</p>`}
    ${items.length > 0 && html`<div class=${look} ref=${list} onClick=${markPlace}>${items.map(draw)}</div>`}
    ${items.length === 0 && !next && empty}
    ${next && html`<${Form} class="more" act=${async () => setPages([...pages, await load(next)])}>
      <button name="show-more">Show more</button>
    <//>`}`;
}
