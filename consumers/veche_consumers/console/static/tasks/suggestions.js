// The facts that an escalated case may be waiting for, as rows to start from.

const FACT = /^([^\s(]+)\(([^\s,?][^,]*)(?:, (.*))?\)$/;
const REFUSAL = /^not (violation\(.*\))$/;

/**
 * The gaps of what the rules left undecided, and a violation if the case waits only while it has none.
 * A fact must have a known subject, and a variable is left blank.
 */
export function suggestedRows({ output_proofs: fields, conclusions, escalations }) {
  const missing = [...Object.values(fields), ...conclusions].flatMap(({ gaps }) => gaps.flatMap(({ facts }) => facts));
  const refusals = escalations.flatMap(({ proof }) => proof.flatMap(({ fact }) => fact.match(REFUSAL)?.[1] ?? []));
  return [...new Set([...missing, ...refusals])].flatMap((fact) => {
    const [, name, subject, object] = fact.match(FACT) ?? [];
    if (!name) return [];
    if (object === undefined) return { subject, predicate: "a", object: name };
    return { subject, predicate: name, object: object.startsWith("?") ? "" : object };
  });
}

export const labelOf = ({ subject, predicate, object }) =>
  predicate === "violation" ? `Refuse ${subject}, because …` : `${subject} ${predicate} ${object || "…"}`;
