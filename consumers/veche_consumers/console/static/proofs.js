// What the rules concluded, with each proof as a tree.

import { badge, card, count, h, word } from "./dom.js";

const MOST_ANSWERS = 50;
const OPEN_LEVELS = 4;
const ORIGINS = {
  task: "stated by the task",
  ontology: "stated by the ontology",
  model: "read by a model",
  absence: "no such fact is known",
  builtin: "computed",
  assumption: "supposed",
  hidden: "above the clearance",
};

export function rulesCard({ conclusions, violations, escalations = [], output_proofs: fields = {} }) {
  const finding =
    (kind) =>
    ({ subject, reason, proof }) =>
      h("div.conclusion", h("p.tags", badge(kind), h("code", subject), reason), tree(proof));
  const shown = [
    ...escalations.map(finding("escalated")),
    ...Object.keys(fields)
      .sort()
      .map((name) => conclusion(fields[name], name)),
    ...conclusions.map((each) => conclusion(each)),
    ...violations.map(finding("violation")),
  ];
  return shown.length && card("Rules", shown);
}

function conclusion({ ask, truth, answers, refutation, gaps }, field) {
  const answer = ({ bindings, proof }) => [
    h(
      "p.tags",
      Object.entries(bindings).map(([name, value]) => h("code.binding", `?${name} = ${value}`)),
    ),
    tree(proof),
  ];
  return h(
    "div.conclusion",
    h("p.tags", badge(word(truth)), field && h("b", field), h("code.ask", ask)),
    word(truth) === "false" &&
      h("p.muted", answers.length ? "A counter-example:" : "Supposing it leads to a contradiction:"),
    answers.slice(0, MOST_ANSWERS).map(answer),
    answers.length > MOST_ANSWERS && h("p.muted", `${count(answers.length - MOST_ANSWERS, "more answer")} not shown.`),
    tree(refutation),
    gaps.map(({ facts }) => h("p.muted", "It would hold, given ", h("code", facts.join(" ^ ")))),
  );
}

/** A proof is a flat list whose steps name earlier ones. A step that others share is opened only once. */
function tree(steps) {
  const premises = new Set(steps.flatMap((step) => step.premises));
  const opened = new Set();
  function branch(at, level) {
    const { fact, rule, memory_id: memory, task_id: task, origin } = steps[at];
    const left = task ? `, left by the task ${task}` : "";
    const why = rule ? `by ${rule}` : memory ? `from memory ${memory}${left}` : ORIGINS[word(origin)];
    const line = [h("code", fact), " ", h(`span.why.${word(origin)}`, why)];
    if (!steps[at].premises.length) return h("li", line);
    const below = h("ul");
    const fill = () =>
      below.children.length || below.append(...steps[at].premises.map((premise) => branch(premise, level + 1)));
    const open = level < OPEN_LEVELS && !opened.has(at);
    if (open) (opened.add(at), fill());
    return h("li", h("details", { open, ontoggle: fill }, h("summary", line), below));
  }
  const roots = [...steps.keys()].filter((at) => !premises.has(at));
  return (
    roots.length &&
    h(
      "ul.proof",
      roots.map((at) => branch(at, 0)),
    )
  );
}
