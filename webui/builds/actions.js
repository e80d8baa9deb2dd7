/** Starts builds: unattended ones, and Claude Code in a terminal. */

import { withOutcome } from "../components/progress.js";
import { toast, toastFailure } from "../components/toast.js";
import { tracked } from "../components/undo.js";
import { lanes, refresh } from "../ideas/archive.js";
import { OPEN_LANES } from "../ideas/lanes.js";
import { select } from "../ideas/selection.js";
import { call } from "../lib/api.js";
import { named } from "../lib/format.js";
import { startJob } from "../lib/jobs.js";
import { cardsInSight, offered, runExclusively } from "../models/actions.js";
import { buildAddress, openBuildOf, refreshBuilds, setupAddress } from "./state.js";

// While the best idea is being queued, a double click must not queue the second best.
let isQueueingBest = false;

export const canOpenTerminal = () => offered.value.build;
export const hasBuilder = () => offered.value.unattended;

/**
 * Returns whether an unattended build can be started. A failed one gives way to a new one.
 * @param {{id: number, lane: import("../ideas/lanes.js").Lane}} idea
 */
export function canBuild(idea) {
  const state = openBuildOf(idea)?.state;
  return hasBuilder() && OPEN_LANES.includes(idea.lane) && (!state || state === "failed");
}

/**
 * Queues ideas to be built unattended.
 * @param {{uid: string}[]} ideas
 */
export async function build(ideas) {
  if (ideas.length) await queue(ideas);
}

/** Returns the uids of the queued ideas that pass the filters, or null if none is filtered out. */
function queuedInSight() {
  const [inSight, all] = [cardsInSight(), lanes.value].map((cards) =>
    cards ? [...cards.do, ...cards.maybe, ...cards.inbox] : [],
  );
  if (inSight.length === all.length) return null;
  return inSight.filter(({ lane }) => lane !== "inbox").map(({ uid }) => uid);
}

/** @param {{uid: string}[]} ideas With none, the app takes the best idea. */
async function queue(ideas) {
  const ids = ideas.map(({ uid }) => uid);
  const reply = await tracked(call("build", { ids, among: queuedInSight() })).catch(toastFailure);
  if (!reply) return;
  const { builds } = reply;
  const single = builds.length === 1 ? builds[0] : null;
  const queued = `Queued ${named(builds.map(({ idea }) => ({ id: idea })))} to be built`;
  const unchecked = builds.find(({ has_check }) => !has_check);
  if (unchecked) {
    const setUp = () => location.assign(setupAddress(unchecked.project));
    toast(`${queued}. No check will run, since the project has none.`, {
      button: { label: "Set one up", run: setUp },
    });
  } else {
    const follow = () => location.assign(buildAddress(single?.idea));
    toast(single ? `${queued}: ${single.title}` : queued, {
      button: { label: "Follow", run: follow },
    });
  }
  select([]);
  await Promise.all([refresh(), refreshBuilds()]);
}

export async function buildBest() {
  if (isQueueingBest) return;
  isQueueingBest = true;
  await queue([]).finally(() => {
    isQueueingBest = false;
  });
}

/**
 * Opens Claude Code on an idea.
 * @param {{uid: string}} [idea] By default the next in the queue.
 */
export function buildInTerminal(idea) {
  async function start() {
    const among = queuedInSight();
    if (idea || !among) return startJob("go", { id: idea?.uid });
    const next = await call("next", { among });
    return next.idea ? startJob("go", { id: next.idea.uid }) : { job: "", message: next.message };
  }
  return runExclusively(() => withOutcome("Opening Claude Code…", start()));
}
