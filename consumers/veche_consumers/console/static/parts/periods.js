// Days as a person picks them, in their own time zone.

const pad = (number) => String(number).padStart(2, "0");

/** Such as "2027-01-31". */
export function daysAgo(days) {
  const date = new Date();
  date.setDate(date.getDate() - days);
  return `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

/** The API's `since` and `until` for the days `from` and `to`, both included. Either may be empty. */
export const periodOf = ({ from, to }) => ({ since: from && midnight(from, 0), until: to && midnight(to, 1) });

function midnight(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  if (isNaN(date)) throw new Error(`“${day}” is not a day. Write it as 2027-01-31.`);
  date.setDate(date.getDate() + daysLater);
  return date.toISOString();
}
