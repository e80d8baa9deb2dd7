/** The unattended builds that are open, kept current for every view, and the words for states. */

/** @import { IconName } from "../components/icons.js" */
/** @import { BuildSummary } from "../lib/operations.js" */

import { feedCursor, pollError } from "../ideas/archive.js";
import { call, IS_READ_ONLY, IS_REMOTE, ignoreFailure } from "../lib/api.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";

/** @typedef {"To review" | "Under way" | "Closed"} Stage */

/** Builds belong to this machine, so neither a published page nor a hub's device has any. */
export const HAS_BUILDS = !IS_READ_ONLY && !IS_REMOTE;

/** @type {Record<BuildSummary["state"], {label: string, stage: Stage, icon: IconName, tone: string}>} */
export const STATES = {
  question: { label: "Question", stage: "To review", icon: "question", tone: "warm" },
  ready: { label: "Ready", stage: "To review", icon: "done", tone: "good" },
  failed: { label: "Failed", stage: "To review", icon: "warning", tone: "bad" },
  running: { label: "Running", stage: "Under way", icon: "play", tone: "" },
  queued: { label: "Queued", stage: "Under way", icon: "clock", tone: "" },
  waiting: { label: "Waiting", stage: "Under way", icon: "clock", tone: "" },
  merged: { label: "Merged", stage: "Closed", icon: "merge", tone: "" },
  discarded: { label: "Discarded", stage: "Closed", icon: "dropped", tone: "" },
};

export const openBuilds = new Signal(/** @type {BuildSummary[]} */ ([]));

/** @param {Stage} stage @param {BuildSummary[]} [builds] */
export function inStage(stage, builds = openBuilds.value) {
  return builds.filter(({ state }) => STATES[state].stage === stage);
}

/** @param {{id: number}} idea */
export function openBuildOf({ id }) {
  return openBuilds.value.find((build) => build.idea === id);
}

/**
 * Returns the link to the Builds page, or to the build of an idea.
 * @param {number} [idea]
 */
export function buildAddress(idea) {
  return idea ? `#/builds/${idea}` : "#/builds";
}

/**
 * Returns the link to a project's set-up.
 * @param {string} repository
 */
export function setupAddress(repository) {
  return `#/builds?${new URLSearchParams({ tab: "set-up", repository })}`;
}

export const refreshBuilds = coalesced(async () => {
  const reply = await call("list_builds", { with_closed: false }).catch(ignoreFailure);
  if (reply && JSON.stringify(reply.builds) !== JSON.stringify(openBuilds.value)) {
    openBuilds.set(reply.builds);
  }
});

/** Fetches the open builds whenever the feed has moved, or the app answers again. */
export function followBuilds() {
  if (HAS_BUILDS) watch([feedCursor, pollError], () => feedCursor.value && refreshBuilds());
}
