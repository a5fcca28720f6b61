// The lasting record of one erasure.

import { link } from "../address.js";
import { get, path } from "../api.js";
import { html } from "../html.js";
import { Details, Heading } from "../parts/elements.js";
import { save } from "../parts/files.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { capitalized, count, memoriesAndTasks } from "../parts/words.js";

export function targetText({ user, memory_id: memory, whole_tenant: tenant } = {}) {
  if (tenant) return "the whole tenant";
  return user ? `the user “${user}”` : memory ? `the memory “${memory}”` : "one memory";
}

export function removedText(receipt) {
  if (receipt.no_such_user) return "Nothing, since there was no such user";
  // A receipt that release 0.1.0 left has no checks, and no count of tasks.
  return receipt.checked.length || receipt.tasks
    ? memoriesAndTasks(receipt)
    : count(receipt.memories, "memory", "memories");
}

export function ReceiptPage({ name: number }) {
  function draw(record) {
    const lines = linesOf(record);
    const name = `veche-erasure-${record.tenant}-${number}`;
    const text = [`Erasure receipt no. ${number}`, "", ...Object.entries(lines).map((line) => line.join(": ")), ""];
    const saveText = () => save(`${name}.txt`, new Blob([text.join("\n")], { type: "text/plain" }));
    const saveJson = () =>
      save(`${name}.json`, new Blob([JSON.stringify(record, null, 2)], { type: "application/json" }));
    const actions = html`
      <button name="save-receipt-json" onClick=${saveJson}>Save as JSON</button>
      <button name="save-receipt-text" class="primary" onClick=${saveText}>Save as text</button>`;
    return html`
      <${Heading} title="Erasure receipt no. ${number}" actions=${actions}>
        It is kept for good. It names what was erased, and holds none of its content.
      <//>
      <section class="card receipt"><${Details} of=${lines} /></section>
      <a class="back" href=${link("erasure")}>All receipts</a>`;
  }
  const record = useLoaded(() => get(path`erasures/${number}`), [number]);
  return html`<div class="narrow stack"><${Loaded} state=${record}>${draw}<//></div>`;
}

function linesOf({ tenant, target, actor, receipt }) {
  const exact = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "long", timeStyle: "long" });
  const expiry = receipt.kafka_copies_expire_at;
  const lines = {
    Erased: capitalized(targetText(target)),
    Tenant: tenant,
    Removed: removedText(receipt),
    When: exact(receipt.erased_at),
    By: actor || "Not recorded",
    "Checked afterwards": receipt.checked.join(", "),
    "Copies in Kafka": expiry ? `Gone by ${exact(expiry)}` : receipt.kafka_caveat,
  };
  return Object.fromEntries(Object.entries(lines).filter(([, value]) => value));
}
