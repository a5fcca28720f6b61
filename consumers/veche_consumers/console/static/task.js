// One task: its answer, and all that led to it.

import { changes, get, may, path, post, session } from "./api.js";
import { badge, card, count, field, form, h, moment, problem, taskPage, word } from "./dom.js";
import { claimList, contextCard, nearestList, sourcesCard, sourcesOf } from "./evidence.js";
import { factRow, rows } from "./fact_rows.js";
import { criticCard, flowCard, timelineCard } from "./flow.js";
import { rulesCard } from "./proofs.js";

const WRITEBACK_MILLISECONDS = 1000;

export async function taskView(id, signal) {
  const view = h("div.stack.task");
  async function redraw() {
    const trace = await get(path`tasks/${id}/trace`);
    view.replaceChildren(...draw(id, trace));
    return trace;
  }
  async function follow(trace) {
    if (!trace.result) for await (const _ of changes(id, signal)) trace = await redraw();
    if (!trace.result) throw new Error("The connection was lost. Reload the page.");
    const last = trace.steps.at(-1);
    if (
      word(trace.result.status) === "answered" &&
      last.role !== "intake" &&
      !(last.role === "writeback" && last.outcome)
    ) {
      await new Promise((resume) => setTimeout(resume, WRITEBACK_MILLISECONDS));
      await redraw();
    }
  }
  follow(await redraw()).catch((error) => view.prepend(problem(error)));
  return view;
}

function draw(id, trace) {
  const { brief, result } = trace;
  if (!brief) return [header(id, trace), answerCard(id, result, new Map())];
  const sources = sourcesOf(trace);
  return [
    header(id, trace),
    flowCard(trace),
    h(
      "div.split",
      h(
        "div.stack",
        answerCard(id, result, sources),
        rulesCard(result ?? brief),
        result && sourcesCard(sources, result),
        timelineCard(trace),
      ),
      h("div.stack", criticCard(trace), gatesCard(result), contextCard(brief)),
    ),
  ];
}

function header(id, { brief, result }) {
  const { question, ask = [], user, project, session, type, follows } = brief?.task ?? {};
  const { model_calls: calls, input_tokens: read, output_tokens: written } = result?.usage ?? {};
  const scope = Object.entries({ user, project, session, type }).filter(([, value]) => value);
  return h(
    "header.heading",
    h("h1", question || ask.join("; ") || id),
    h(
      "p.meta",
      badge(result ? word(result.status) : "running"),
      h("code", id),
      scope.map((pair) => h("span", pair.join(" "))),
      follows && h("span", "follows ", h("a", { href: taskPage(follows) }, follows)),
      brief && [moment(brief.sent_at), h("span", `team version ${brief.team_version}`)],
      calls && h("span", `${count(calls, "model call")}, ${count(read + written, "token")}`),
    ),
  );
}

function answerCard(id, result, sources) {
  if (!result) {
    const cancel = form(() => post(path`tasks/${id}/cancel`), h("button.plain", "Cancel the task"));
    return card("Answer", h("p.muted", "The team is at work."), may("ask") && cancel);
  }
  const status = word(result.status);
  const output = Object.entries(result.output ?? {}).map(([name, value]) =>
    h(
      "div",
      h("dt", name),
      value === null ? h("dd.muted", "undecided") : h("dd", typeof value === "string" ? value : JSON.stringify(value)),
    ),
  );
  return card(
    "Answer",
    result.short_answer && h("p.short-answer", result.short_answer),
    h("p.answer", status === "erased" ? "The content of this task was erased." : result.answer),
    result.error && result.error.message !== result.answer && problem(result.error),
    output.length && h("dl.output", output),
    claimList(result.claims, sources),
    nearestList(result.nearest, sources),
    result.caveats.map((caveat) => h("p.caveat", caveat)),
    status === "answered" && may("feedback") && feedbackForm(id),
    status === "escalated" && may("review") && rulingForm(id, result),
  );
}

function feedbackForm(id) {
  let correct;
  const choice = (label, verdict) => h("button.quiet", { onclick: () => (correct = verdict) }, label);
  async function send() {
    await post(path`tasks/${id}/feedback`, { correct });
    element.replaceWith(h("p.news", { role: "status" }, "Sent. The first feedback on a task is the one that counts."));
  }
  const element = form(send, h("div.meta", "Was this right?", choice("Yes", true), choice("No", false)));
  return element;
}

function rulingForm(id, { escalations = [] }) {
  const text = h("textarea", { rows: 3, required: !escalations.length });
  const facts = rows("Add a fact", factRow);
  async function rule() {
    const ruling = { text: text.value, facts: facts.values() };
    location.hash = taskPage((await post(path`escalations/${id}/ruling`, ruling, { wait: 0 })).task_id);
  }
  const hint = escalations.length
    ? "The rules read only facts. Add the one that they wait for, such as an approval."
    : "Say what holds, in your own words. The task runs again, and this settles the conflict.";
  const mayAddFacts = session.identity.key.may_assert_facts;
  return form(rule, field("your ruling", text, hint), mayAddFacts && facts.element, h("button.primary", "Rule"));
}

function gatesCard(result) {
  const row = ({ name, passed, score, threshold }) =>
    h(
      `div.gate.${passed ? "good" : "bad"}`,
      { title: `${passed ? "Passed" : "Failed"}. The threshold is ${threshold}.` },
      h("span", name.replaceAll("_", " ")),
      h("progress", { value: score, ariaLabel: name }),
      h("b", `${Math.round(100 * score)}%`),
    );
  return result?.gates.length && card("Gates", h("div", result.gates.map(row)));
}
