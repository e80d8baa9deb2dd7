/** Stands in for `lib/server.js` in a published page, and answers from the published data. */

/** @import { PublishedIdea } from "./data.js" */

import { ApiError } from "../lib/api-error.js";
import { data, refetch } from "./data.js";
import { search } from "./search.js";

export const IS_READ_ONLY = true;
export const IS_REMOTE = false;
export const LOGIN_HELP = "";
export const useToken = () => {};

/** @type {Record<string, (args: any) => object | Promise<object>>} */
const OPERATIONS = {
  cards({ cursor }) {
    refetch();
    const complete = cursor !== data().generated;
    const cards = complete ? data().ideas.map(cardOf) : [];
    return { cursor: data().generated, complete, cards, purged: [] };
  },
  config: () => ({ settings: [{ value: "system" }] }),
  groups: () => ({ groups: data().groups, notice: null }),
  matches: ({ query }) => search(query),
  related: ({ id }) => ({
    related: numbered(id).related.map((other) => ({ ...numbered(other.id), ...other })),
  }),
  status: () => ({ problems: [], notices: [], published: data().generated }),
  suggestions: () => ({
    tags: counted(data().ideas.flatMap((idea) => idea.tags)),
    projects: counted(data().ideas.flatMap((idea) => idea.project ?? [])),
    names: {},
    chat_project: null,
  }),
  ticket({ id }) {
    const idea = numbered(id);
    const triage = idea.verdict && { ...idea, at: idea.triaged };
    return { idea: { ...idea, uid: idea.key, triage }, history: [] };
  },
  timeline: () => ({
    phases: Object.fromEntries(
      data().ideas.map(({ key, phases }) => [
        key,
        phases.map(({ phase, from, to, estimated }) => [phase, from, to, estimated]),
      ]),
    ),
  }),
};

/** @param {string} name @param {object} [args] */
export async function call(name, args = {}) {
  if (!(name in OPERATIONS)) throw new ApiError("read_only", "This is a read-only copy.");
  return OPERATIONS[name](args);
}

/** @param {PublishedIdea} idea */
function cardOf(idea) {
  return { ...idea, uid: idea.key, place: [idea.rank, 0], notes: idea.notes.length };
}

/** @param {number} id */
function numbered(id) {
  const idea = data().ideas.find((each) => each.id === id);
  if (!idea) throw new ApiError("not_found", `No idea #${id}.`);
  return idea;
}

/** The commonest first. @param {string[]} names */
function counted(names) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const name of names) totals.set(name, (totals.get(name) ?? 0) + 1);
  return [...totals]
    .map(([name, ideas]) => ({ name, folder: name, ideas }))
    .sort((a, b) => b.ideas - a.ideas);
}
