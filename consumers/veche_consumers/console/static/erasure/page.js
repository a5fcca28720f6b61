// Erasing a user, and finding the receipt of any erasure.

import { go, link } from "../address.js";
import { get } from "../api.js";
import { html, useLayoutEffect, useState } from "../html.js";
import { Card, Empty, Heading, Meta, Moment } from "../parts/elements.js";
import { Field, Form, useFields, UserField } from "../parts/forms.js";
import { Paged } from "../parts/loading.js";
import { capitalized } from "../parts/words.js";
import { session } from "../session.js";
import { EraseDialog } from "./preview.js";
import { removedText, targetText } from "./receipt.js";

export function ErasurePage({ query: { user = "" } }) {
  const { values, set, bind } = useFields({ erase: session.key.user, find: user });
  const [target, setTarget] = useState();
  useLayoutEffect(() => set({ find: user }), [user]);
  const empty = user
    ? html`<${Empty} title="No receipt for this user">A name must match exactly, in its case too.<//>`
    : html`<${Empty} title="Nothing has been erased">Each erasure leaves a receipt here, for good.<//>`;
  return html`<div class="narrow stack">
    <${Heading} title="Erasure">Remove a user's memories and tasks. To erase one memory, find it under Memory.<//>
    <${Card} title="Erase a user">
      <${Form} act=${() => setTarget({ user: values.erase.trim() })}>
        <div class="words">
          <${UserField} required pattern=".*\\S.*" autocomplete="off" ...${bind("erase")} />
          <button name="preview-erasure" class="primary">Preview</button>
        </div>
        <small>You see what would go before anything is erased.</small>
      <//>
    <//>
    ${target && html`<${EraseDialog} target=${target} onClose=${() => setTarget()}
      onErased=${({ revision }) => go("erasure", revision)} />`}
    <div class="spread section">
      <h2>Receipts</h2>
      <${Form} role="search" act=${() => go("erasure", "", { user: values.find.trim() })}>
        <div class="words unlabelled">
          <${Field} label="Receipts of the user" type="search" placeholder="A user" ...${bind("find")} />
          <button name="find-receipts">Find</button>
        </div>
      <//>
    </div>
    <${Paged} load=${(after) => get("erasures", { user, after })} inputs=${[user]} field="erasures" class="card rows"
      empty=${empty}>${receiptRow}<//>
  </div>`;
}

const receiptRow = ({ target, actor, receipt }) => html`<a class="row" href=${link("erasure", receipt.revision)}>
  <span class="muted">No. ${receipt.revision}</span>
  <div><p class="title">${capitalized(targetText(target))}</p><${Meta} items=${[actor && `by ${actor}`]} /></div>
  <span class="outcome">${removedText(receipt)}</span>
  <span class="meta"><${Moment} time=${receipt.erased_at} /></span>
</a>`;
