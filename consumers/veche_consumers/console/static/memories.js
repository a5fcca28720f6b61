// Memories: those of one user or of everyone, and the queue for review.

import { get, may, path, post, remove, session } from "./api.js";
import {
  badge,
  button,
  confirmation,
  count,
  field,
  form,
  h,
  heading,
  moment,
  paged,
  problem,
  taskPage,
  word,
} from "./dom.js";

const STATUSES = ["active", "pending", "superseded", "retracted", "archived", "any"];

export async function reviewPage() {
  const lead = "A pending memory enters no context until it is approved. A flagged one is in use.";
  const { element, reload } = memoryList("review", () => ({}), "Nothing waits for review.");
  await reload();
  return h("div.narrow.stack", heading("Review", lead), element);
}

export async function memoryPage() {
  const own = session.identity.key.user;
  const user = h("input", { value: own, readOnly: Boolean(own), placeholder: "everyone" });
  const status = h(
    "select",
    STATUSES.map((name) => h("option", name)),
  );
  const query = () => ({ user: user.value.trim() || undefined, status: status.value });
  const { element, reload } = memoryList("memories", query, "There are no such memories.");
  const erase = may("erase") && button("Erase this user", () => eraseUser(user.value.trim(), reload), "danger");
  const offerErasure = () => erase && (erase.hidden = !user.value.trim());
  user.oninput = offerErasure;
  offerErasure();
  await reload();
  const filter = form(
    reload,
    h("div.filter", field("user", user), field("status", status), h("button.plain", "Show"), erase),
  );
  return h("div.narrow.stack", heading("Memory"), filter, element);
}

/** `reload(news)` draws the list again, under what the last action did. */
function memoryList(where, query, nothing) {
  const element = h("div.stack");
  async function reload(news) {
    const filters = query();
    async function load(after) {
      const page = await get(where, { ...filters, after });
      return [page.memories.map((memory) => memoryCard(memory, reload)), page.next];
    }
    const list = await paged(h("div.stack"), load, nothing);
    element.replaceChildren(...(news ? [h("p.news", { role: "status" }, news)] : []), list);
  }
  return { element, reload };
}

function memoryCard(memory, reload) {
  const { standing } = memory;
  const scope = ["user", "project", "session", "key"]
    .filter((part) => memory[part])
    .map((part) => `${part} ${memory[part]}`);
  const about = [
    `${word(memory.kind)} from ${word(memory.source)}`,
    memory.author,
    memory.source_ref,
    ...scope,
    ...memory.tags,
  ];
  return h(
    "article.card.memory",
    h(
      "div.tags",
      badge(word(memory.status)),
      standing.flagged && badge("flagged"),
      badge(word(memory.sensitivity)),
      h("code", memory.id),
    ),
    h("p.text", memory.text),
    memory.facts.map((fact) =>
      h("code", `${fact.subject} ${fact.predicate} ${fact.object || JSON.stringify(fact.value)}`),
    ),
    h(
      "p.meta",
      about.filter(Boolean).map((text) => h("span", text)),
      h("span", `confidence ${standing.confidence.toFixed(2)}`),
    ),
    h("footer", history(memory), h("div.actions", reviewButtons(memory, reload), eraseButton(memory, reload))),
  );
}

function history(memory) {
  const log = h("ol.history");
  const line = ({ at, status, reason, actor, note }) =>
    h("li", badge(word(status)), " ", reason, note && h("q", note), h("p.meta", h("span", actor), moment(at)));
  async function ontoggle() {
    const lines = await get(path`memories/${memory.id}`).then(
      ({ changes }) => changes.map(line),
      (error) => [problem(error)],
    );
    log.replaceChildren(...lines);
  }
  return h("details", { ontoggle }, h("summary", memory.standing.reason || "History"), log);
}

function reviewButtons(memory, reload) {
  const { id } = memory;
  const status = word(memory.status);
  if (!may("review") || !["active", "pending"].includes(status)) return [];
  const waits = status === "pending" || memory.standing.flagged;

  function offer(verb, command, style, ...inputs) {
    const note = h("input");
    async function act() {
      const { receipts, affected_tasks: tasks } = await post("memory-commands", { ...command(), note: note.value });
      const links = tasks.map((task) => [" ", h("a", { href: taskPage(task) }, task)]);
      await reload([
        `${receipts[0].id} is ${word(receipts[0].status)}.`,
        tasks.length && " These tasks used it:",
        links,
      ]);
    }
    const fields = inputs.length ? inputs : h("blockquote", memory.text);
    return button(
      verb,
      () => confirmation({ title: `${verb} this memory`, verb, act }, fields, field("note for the log", note)),
      style,
    );
  }
  const text = h("textarea", { rows: 4, required: true, value: memory.text });
  const triples = h("textarea.code", { rows: 4, value: JSON.stringify(memory.facts.map(withoutBlanks), null, 1) });
  const replacement = () => ({ text: text.value, facts: JSON.parse(triples.value) });
  return [
    waits && offer("Approve", () => ({ approve: { id } }), "primary"),
    offer(
      "Correct",
      () => ({ correct: { id, replacement: replacement() } }),
      "plain",
      field("text", text),
      memory.facts.length && field("triples", triples),
    ),
    offer(status === "pending" ? "Turn down" : "Retract", () => ({ retract: { id } }), "plain"),
  ];
}

const withoutBlanks = (fact) =>
  Object.fromEntries(Object.entries(fact).filter(([name, value]) => name === "value" || value));

function eraseButton(memory, reload) {
  const warning = h(
    "p",
    "Its other versions, whatever derives from it and the tasks that read it go too. This cannot be undone.",
  );
  const act = async () => reload(erased(await remove(path`memories/${memory.id}`)));
  const ask = () =>
    confirmation(
      { title: "Erase this memory", verb: "Erase", danger: true, act },
      h("blockquote", memory.text),
      warning,
    );
  return may("erase") && button("Erase", ask, "quiet");
}

function eraseUser(user, reload) {
  const warning = h("p", "Every memory and every task of ", h("b", user), " will be erased. This cannot be undone.");
  const act = async () => reload(erased(await remove(path`users/${user}`)));
  confirmation({ title: "Erase this user", verb: "Erase", danger: true, act }, warning);
}

function erased({ memories, tasks, checked, kafka_copies_expire_at: expiry, kafka_caveat: caveat }) {
  const gone = `Erased ${memories.toLocaleString()} ${memories === 1 ? "memory" : "memories"} and ${count(tasks, "task")}.`;
  return [
    `${gone} Checked afterwards: ${checked.join(", ")}.`,
    expiry && [" Kafka's copies expire by ", moment(expiry), "."],
    caveat && ` ${caveat}`,
  ];
}
