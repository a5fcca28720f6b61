// Who is signed in, and what they may do.

import { word } from "./parts/words.js";

const SOURCES = ["web", "user", "tool", "operator"];
export const SENSITIVITIES = ["public", "internal", "personal", "restricted"];

/** `key` and `teams` are those of /v1/me. `drafts` keeps forms across pages, in memory alone, until signing out. */
export const session = { key: null, teams: [], drafts: new Map() };

export const may = (right) => session.key.rights.includes(`RIGHT_${right.toUpperCase()}`);
export const clearance = () => word(session.key.clearance) || "internal";
export const hiddenSensitivities = () => SENSITIVITIES.slice(SENSITIVITIES.indexOf(clearance()) + 1);
export const claimableSources = () => SOURCES.slice(0, SOURCES.indexOf(word(session.key.highest_source) || "user") + 1);
export const hasSeveralTeams = () => session.teams.length > 1;
