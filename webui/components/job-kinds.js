/** What pages call each kind of job, and where its result is. */

/** @import { Job } from "../lib/operations.js" */

/**
 * @typedef {object} JobKind
 * @property {string} name The subject of a sentence such as "Triage was cancelled."
 * @property {string} [address] The page that has its result.
 * @property {(message: string) => string} [summary] Without one, its result is a document, and is
 *   left to its page.
 * @property {boolean} [isChore] Whether it is not worth a word when it has worked.
 */

/** @param {string} message */
const whole = (message) => message;

/** @type {Record<string, JobKind>} */
const KINDS = {
  // The board shows the verdicts, which are the indented lines.
  sort: { name: "Triage", summary: (message) => message.replace(/\n {2}.*/g, "") },
  go: { name: "Opening Claude Code", summary: whole },
  ask: { name: "Ask", summary: whole },
  test: { name: "The model’s test", address: "#/settings?tab=models", summary: whole },
  merge: { name: "The merge", address: "#/builds", summary: whole },
  check: { name: "The build’s check", address: "#/builds" },
  "pull request": { name: "The pull request", address: "#/builds", summary: whole },
  council: { name: "The council", address: "#/workspace" },
  discovery: { name: "Discovery", address: "#/explore" },
  research: { name: "The research" },
  roadmap: { name: "The roadmap’s research", address: "#/roadmap" },
  monitors: { name: "The radar’s check", address: "#/explore?tab=radar" },
  import: { name: "The import", address: "#/memories", summary: whole },
  "github import": { name: "The import from GitHub", isChore: true },
  summary: { name: "The summary", address: "#/memories" },
  persona: { name: "Reading your chats", address: "#/guidance?tab=persona" },
  organize: { name: "Auto-organize", address: "#/collections" },
  design: { name: "Describing the design", address: "#/designs" },
  labels: { name: "Labelling the topics", address: "#/brain", summary: whole },
  reorganize: { name: "Reorganizing", address: "#/reorganize" },
  mirror: { name: "Mirroring", summary: whole },
  index: { name: "Indexing", isChore: true },
  "background index": { name: "Indexing", isChore: true },
  embedding: { name: "Indexing by meaning", isChore: true },
};

/** @param {Job} job @returns {JobKind} */
export function kindOf(job) {
  return KINDS[job.kind] ?? { name: "A job" };
}
