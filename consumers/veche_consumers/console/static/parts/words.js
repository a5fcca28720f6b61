// Putting the API's values into words.

/** "answered" for STATUS_ANSWERED, and nothing for an unspecified value. */
export const word = (name) =>
  name
    .replace(/^(MEMORY_STATUS|[A-Z]+)_(UNSPECIFIED)?/, "")
    .toLowerCase()
    .replaceAll("_", " ");

export const count = (number, one, several = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : several}`;
export const memoriesAndTasks = ({ memories, tasks }) =>
  `${count(memories, "memory", "memories")} and ${count(tasks, "task")}`;

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const valueText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
/** A result's or a summary's short answer, unless its output says the same. */
export const shortAnswer = ({ short_answer: answer, output = {} }) =>
  Object.values(output).some((value) => String(value) === answer) ? "" : answer;

/** A passage of a document has the headings above it as its first line. */
export function headingsAndText({ text, origin }) {
  return (origin && text.match(/^# (.*)\n+([^]+)/)?.slice(1)) || ["", text];
}

export const statusOf = ({ status }) => word(status) || "running";
export const timeText = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
