// A team: what it decides by, its versions, and how its shadow differs.

import { link } from "../address.js";
import { get, path } from "../api.js";
import { html, useLayoutEffect } from "../html.js";
import { Badge, Card, Empty, Heading, Meta, Moment } from "../parts/elements.js";
import { Loaded, useLoaded } from "../parts/loading.js";
import { hasSeveralTeams, session } from "../session.js";
import { Rules } from "./rules.js";
import { Shadow } from "./shadow.js";
import { Vocabulary } from "./vocabulary.js";

const TABS = {
  rules: ["Rules", Rules],
  vocabulary: ["Vocabulary", Vocabulary],
  versions: ["Versions", Versions],
  shadow: ["Shadow", Shadow],
};
const CAUSES = { deployment: "Deployed", command: "Activated", rollback: "Rolled back to", retirement: "Retired" };

export function DefaultTeamPage({ query }) {
  useLayoutEffect(() => void (session.teams.length && location.replace(link("teams", session.teams[0], query))), []);
  return (
    !session.teams.length && html`<${Empty} title="There is no team for you">None that you may use is in force.<//>`
  );
}

export function TeamPage({ name, query }) {
  const tab = Object.hasOwn(TABS, query.tab) ? query.tab : "rules";
  const current = (isCurrent) => (isCurrent ? "page" : null);
  const teamLink = (each) =>
    html`<a href=${link("teams", each, { tab: query.tab })} aria-current=${current(each === name)}>${each}</a>`;
  function draw(team) {
    const { description, version, folder, actor, activated_at: since, shadow } = team.summary;
    const differences = shadow?.different > 0 && html` <span class="badge warn">${shadow.different}</span>`;
    const tabLink = ([
      each,
      [title],
    ]) => html`<a href=${link("teams", name, { tab: each })} aria-current=${current(each === tab)}>
      ${title}${each === "shadow" && differences}
    </a>`;
    const particulars = [
      html`version <code>${version}</code>`,
      `from ${folder}`,
      since && html`in force since <${Moment} time=${since} />`,
      actor && `activated by ${actor}`,
    ];
    const tasks = html`<a class="button" href=${link("tasks", "", { team: name })}>Its tasks</a>`;
    return html`
      <${Heading} title="The ${name} team" actions=${tasks}><p>${description}</p><${Meta} items=${particulars} /><//>
      <nav class="tabs" aria-label="Parts of the team">${Object.entries(TABS).map(tabLink)}</nav>
      <${TABS[tab][1]} name=${name} team=${team} query=${query} />`;
  }
  return html`<div class="medium stack">
    ${hasSeveralTeams() && html`<nav class="pills" aria-label="Teams">${session.teams.map(teamLink)}</nav>`}
    <${Loaded} state=${useLoaded(() => get(path`teams/${name}`), [name])}>${draw}<//>
  </div>`;
}

function Versions({ name }) {
  const item = ({ version, folder, cause, actor, activated_at: at }, place) => html`<li>
    <p class="tags">
      <b>${CAUSES[cause] ?? cause}</b><code>${version}</code>
      ${place === 0 && cause !== "retirement" && html`<${Badge}>in force<//>`}
    </p>
    <${Meta} items=${[actor && html`by <b>${actor}</b>`, html`<${Moment} time=${at} />`, `from ${folder}`]} />
  </li>`;
  const draw = ({ activations }) =>
    activations.length
      ? html`<${Card} title="Versions" note="newest first"><ol class="trail">${activations.map(item)}</ol><//>`
      : html`<${Empty} title="This team was never activated">
        “veche team activate” puts a version in force, and records who did.
      <//>`;
  return html`<${Loaded} state=${useLoaded(() => get(path`teams/${name}/history`), [name])}>${draw}<//>`;
}
