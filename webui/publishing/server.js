/** Stands in for `lib/server.js` in a published page, and answers from the published data. */

/** @import { Arguments, OperationName, Reply, Subset } from "../lib/api-types.js" */
/** @import { CardColumns } from "../lib/operations.js" */
/** @import { PublishedIdea } from "./data.js" */

import { ApiError } from "../lib/api-error.js";
import { Signal } from "../lib/signal.js";
import { data, refetch } from "./data.js";
import { search } from "./search.js";

export const IS_READ_ONLY = true;
export const IS_REMOTE = false;
export const LOGIN_HELP = "";
export const linkProblem = new Signal("");
export const logIn = async () => {};
export const hasToken = () => false;
export const fetchFile = async () => null;

/**
 * What each operation answers. It is only as much of the real reply as read-only views use.
 * @typedef {{[Name in OperationName]: Subset<Reply<Name>>} & {status: {published?: string}}} Answers
 */

/** @type {{[Name in OperationName]?: (args: Arguments<Name>) => Answers[Name] | Promise<Answers[Name]>}} */
const OPERATIONS = {
  cards({ cursor }) {
    refetch();
    const complete = cursor !== data().generated;
    const cards = columnsOf(complete ? data().ideas : []);
    return { cursor: data().generated, complete, cards, purged: [] };
  },
  config: () => ({ settings: [{ value: "system" }] }),
  groups: () => ({ groups: data().groups, notice: null }),
  matches: ({ query }) => search(query),
  related: ({ id }) => ({
    related: ideaById(id).related.map((other) => ({ ...ideaById(other.id), ...other })),
  }),
  status: () => ({ problems: [], notices: [], published: data().generated }),
  suggestions: () => ({
    tags: countNames(data().ideas.flatMap((idea) => idea.tags)),
    projects: countNames(data().ideas.flatMap((idea) => idea.project ?? [])),
    names: {},
    chat_project: null,
  }),
  ticket({ id }) {
    const idea = ideaById(id);
    const triage = idea.verdict && {
      ...idea,
      verdict: idea.verdict,
      impact: idea.impact ?? undefined,
      size: idea.size ?? undefined,
      model: idea.model ?? undefined,
      at: idea.triaged ?? undefined,
    };
    return { idea: { ...idea, uid: idea.key, triage, attachments: [] }, history: [] };
  },
  timeline: () => ({
    phases: Object.fromEntries(
      data().ideas.map(({ key, phases }) => [
        key,
        phases.map(({ phase, from, to, estimated }) => [phase, from, to, estimated]),
      ]),
    ),
    finishes: Object.fromEntries(
      data().ideas.map(({ key, finishes }) => [key, finishes.map(({ from, to }) => [from, to])]),
    ),
  }),
};

/**
 * Answers an operation from the published data, or refuses it.
 * @template {OperationName} Name
 * @param {Name} name
 * @param {Arguments<Name>} args
 */
export async function call(name, args = {}) {
  const answer = OPERATIONS[name];
  if (!answer) throw new ApiError("read_only", "This is a read-only copy.");
  return answer(args);
}

/** @param {PublishedIdea[]} ideas @returns {CardColumns} */
function columnsOf(ideas) {
  return {
    uid: ideas.map(({ key }) => key),
    id: ideas.map(({ id }) => id),
    title: ideas.map(({ title }) => title),
    lane: ideas.map(({ lane }) => lane),
    place: ideas.map(({ rank }) => [2, rank, 0]),
    tags: ideas.map(({ tags }) => tags),
    project: ideas.map(({ project }) => project),
    created: ideas.map(({ created }) => created),
    updated: ideas.map(({ updated }) => updated),
    notes: ideas.map(({ notes }) => notes.length),
    impact: ideas.map(({ impact }) => impact),
    size: ideas.map(({ size }) => size),
    model: ideas.map(({ model }) => model),
    snoozed_until: ideas.map(() => null),
    waits_on: ideas.map(() => []),
    due: ideas.map(({ due }) => due),
    dup_of: ideas.map(({ dup_of }) => (dup_of ? `IDEA-${dup_of}` : null)),
    pictures: ideas.map(() => []),
    awaits_triage: ideas.map(() => false),
  };
}

/** @param {number | string} id */
function ideaById(id) {
  const idea = data().ideas.find((candidate) => candidate.id === id);
  if (!idea) throw new ApiError("not_found", `No idea #${id}.`);
  return idea;
}

/**
 * Returns each name with how often it occurs, the commonest first.
 * @param {string[]} names
 */
function countNames(names) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const name of names) totals.set(name, (totals.get(name) ?? 0) + 1);
  return [...totals]
    .map(([name, ideas]) => ({ name, folder: name, ideas }))
    .sort((a, b) => b.ideas - a.ideas);
}
