// The search form above a list. Its values live in the address.

import { go, link } from "../address.js";
import { html, useLayoutEffect } from "../html.js";
import { Field, Form, useFields } from "./forms.js";

export const isFiltered = (query) => Object.values(query).some(Boolean);

/**
 * `children` draws the fields beside the words. It gets a `bind`, and a `choose` for fields that search at once.
 * `onSame` runs when the search has not changed.
 */
export function Filters({ page, query, placeholder, onSame, children: draw }) {
  const { values, replace, bind } = useFields(query);
  useLayoutEffect(() => replace(query), [JSON.stringify(query)]);
  function search(chosen) {
    const wanted = Object.fromEntries(
      Object.entries({ ...values, ...chosen }).map(([name, value]) => [name, value.trim()]),
    );
    if (link(page, "", wanted) === link(page, "", query)) onSame();
    go(page, "", wanted);
  }
  const choose = (name) => ({
    ...bind(name),
    onValue: (value) => (bind(name).onValue(value), search({ [name]: value })),
  });
  return html`<${Form} act=${() => search()} class="card filters" role="search">
    <div class="words">
      <${Field} label="Words" type="search" placeholder=${placeholder} ...${bind("q")} />
      <button name="search" class="primary">Search</button>
      ${isFiltered(query) && html`<a class="button quiet" href=${link(page)}>Clear</a>`}
    </div>
    <div class="columns">${draw(bind, choose)}</div>
  <//>`;
}
