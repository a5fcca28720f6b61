// The address says what is shown, as in #/tasks?q=refund or #/tasks/t1, so any view can be reloaded or sent to someone.

import { useLayoutEffect, useRef, useState } from "./html.js";

/** link("tasks", id) or link("tasks", "", { user }). Empty values are left out. */
export function link(page, name = "", query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${name && `/${encodeURIComponent(name)}`}${search && `?${search}`}`;
}

export const go = (...place) => location.assign(link(...place));

export function useAddress() {
  const [hash, setHash] = useState(location.hash);
  useListener("hashchange", () => setHash(location.hash));
  const [, page = "", name = "", search] = hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)$/) ?? [];
  return { page, name: decoded(name), query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Listens to the window for as long as the component is shown. */
export function useListener(event, listener) {
  // One registration throughout: a render can come between two listeners of an event, which a new one would miss.
  const latest = useRef();
  latest.current = listener;
  useLayoutEffect(() => {
    const call = (happened) => latest.current(happened);
    addEventListener(event, call);
    return () => removeEventListener(event, call);
  }, [event]);
}

function decoded(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name; // Someone typed a percent sign that escapes nothing.
  }
}
