// What surrounds every page, and which page the address shows.

import { link, useAddress } from "./address.js";
import { AuditPage } from "./audit.js";
import { ErasurePage } from "./erasure/page.js";
import { ReceiptPage } from "./erasure/receipt.js";
import { html, useErrorBoundary, useLayoutEffect, useRef } from "./html.js";
import { HistoryPage } from "./memory/history.js";
import { MemoryPage, ReviewPage } from "./memory/lists.js";
import { Empty, Problem } from "./parts/elements.js";
import { clearance, may, session } from "./session.js";
import { ApprovalsPage } from "./tasks/approvals.js";
import { AskPage } from "./tasks/ask.js";
import { TasksPage } from "./tasks/list.js";
import { TaskPage } from "./tasks/page.js";
import { DefaultTeamPage, TeamPage } from "./team/page.js";

// `Named` is shown when the address names one thing, as #/tasks/t1 does.
const PAGES = {
  tasks: { title: "Tasks", right: "read", Page: TasksPage, Named: TaskPage },
  ask: { title: "Ask", right: "ask", Page: AskPage },
  approvals: { title: "Approvals", right: "review", Page: ApprovalsPage },
  memory: { title: "Memory", right: "read", Page: MemoryPage, Named: HistoryPage },
  review: { title: "Review", right: "review", Page: ReviewPage },
  teams: { title: "Teams", right: "read", Page: DefaultTeamPage, Named: TeamPage },
  erasure: { title: "Erasure", right: "erase", Page: ErasurePage, Named: ReceiptPage },
  audit: { title: "Audit", right: "read", Page: AuditPage },
};

export function Shell({ onSignOut }) {
  const address = useAddress();
  const open = Object.keys(PAGES).filter((page) => may(PAGES[page].right));
  const page = address.page || open[0];
  const { name, tenant, user } = session.key;
  const tab = (each) =>
    html`<a href=${link(each)} aria-current=${each === page ? "page" : null}>${PAGES[each].title}</a>`;
  return html`
    <header class="bar">
      <a class="brand" href="#/"><img src="console/bell.svg" alt="" width="26" height="26" />Veche</a>
      <nav aria-label="Pages">${open.map(tab)}</nav>
      <div class="identity">
        <p><b>${name}</b><small>${tenant}${user && ` / ${user}`} · ${clearance()} clearance</small></p>
        <button name="sign-out" class="quiet" onClick=${onSignOut}>Sign out</button>
      </div>
    </header>
    <${Main} key=${`${page}/${address.name}`} ...${address} page=${page} />`;
}

/** A new page starts at its top, with the focus. A change of filter is not a new page. */
function Main({ page, name, query }) {
  const main = useRef();
  const [error] = useErrorBoundary((error) => reportError(error));
  const { title, right, Page, Named = Page } = Object.hasOwn(PAGES, page) ? PAGES[page] : {};
  useLayoutEffect(() => {
    document.title = title ? `${title} · Veche` : "Veche";
    main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  function content() {
    if (error) return html`<${Problem} error=${error} />`;
    if (!page) return html`<${Empty} title="Nothing to show">Your rights open none of the console's pages.<//>`;
    if (!Page) return html`<${Empty} title="There is no such page">Choose one from the bar above.<//>`;
    if (!may(right)) return html`<${Empty} title="This page is closed to you">It needs the right “${right}”.<//>`;
    return html`<${name ? Named : Page} name=${name} query=${query} />`;
  }
  return html`<main ref=${main} tabindex="-1" class="stack">${content()}</main>`;
}
