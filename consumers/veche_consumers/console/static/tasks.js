// Lists of tasks: the latest, and those that wait for a person.

import { get } from "./api.js";
import { badge, h, heading, moment, paged, taskPage, word } from "./dom.js";

export const tasksPage = async () =>
  h("div.narrow.stack", heading("Tasks"), await list("tasks", "There are no tasks yet."));

export async function escalationsPage() {
  const lead = "The team could not settle these. Open one to see why, and to rule on it.";
  return h("div.narrow.stack", heading("Escalations", lead), await list("escalations", "Nothing waits for a person."));
}

function list(where, nothing) {
  async function load(after) {
    const page = await get(where, { after });
    return [page.tasks.map(row), page.next];
  }
  return paged(h("div.card.rows"), load, nothing);
}

function row(task) {
  const about = [task.user, task.type].filter(Boolean).map((text) => h("span", text));
  return h(
    "a.row",
    { href: taskPage(task.task_id) },
    badge(task.ended_at ? word(task.status) : "running"),
    h("div", h("p", task.question || "No content is stored."), h("p.meta", h("code", task.task_id), about)),
    h("span.meta", moment(task.accepted_at)),
  );
}
