/** What a model can be asked to do from any view. */

/** @import { Reply } from "../lib/api-types.js" */

import { withProgress } from "../components/progress.js";
import { toast, toastFailure } from "../components/toast.js";
import { offerUndo } from "../ideas/actions.js";
import { lanes, refresh } from "../ideas/archive.js";
import { call, ignoreFailure, newChangeId } from "../lib/api.js";
import { startJob } from "../lib/jobs.js";
import { Signal } from "../lib/signal.js";

/** @typedef {Omit<Reply<"offered">, "message"> & {unattended: boolean}} Offered */
/** @typedef {Offered["purposes"][number]} Purpose */

// Bounds what one click can cost. The button's tooltip names this number.
const MAX_TRIAGED = 100;

/** The purposes that have a program or a key. The others get no button. */
export const offered = new Signal(
  /** @type {Offered} */ ({ purposes: [], build: false, unattended: false }),
);
/** Whether a triage or a build is under way. A second click must not start a second one. */
export const isWorking = new Signal(false);

export async function refreshOffered() {
  const reply = await call("offered").catch(ignoreFailure);
  if (!reply) return;
  const next = { ...reply, unattended: reply.build || (await buildsWithCodex()) };
  if (JSON.stringify(next) !== JSON.stringify(offered.value)) offered.set(next);
}

/** Whoever has chosen Codex for unattended builds needs no Claude Code. */
async function buildsWithCodex() {
  const reply = await call("config", { key: "build_runner" }).catch(ignoreFailure);
  return reply?.settings[0].value === "codex";
}

/**
 * Returns whether a model is available for a purpose.
 * @param {Purpose} purpose
 */
export const canUse = (purpose) => offered.value.purposes.includes(purpose);
export const canAsk = () => canUse("ask");
export const canTriage = () => canUse("triage");
export const inboxSize = () => lanes.value?.inbox.length ?? 0;

/**
 * Runs a triage or a build unless one is under way, and then refreshes the cards.
 * @param {() => Promise<unknown>} work
 */
export async function runExclusively(work) {
  if (isWorking.value) return;
  isWorking.set(true);
  await work().finally(() => isWorking.set(false));
  await refresh();
}

/** Has a model judge the inbox, and offers to undo its verdicts. */
export function triage() {
  return runExclusively(async () => {
    const action = newChangeId();
    const args = { limit: MAX_TRIAGED, caller: { change_id: action } };
    const outcome = await withProgress("Triaging…", startJob("sort", args));
    if (outcome === null) return;
    // The board shows the verdicts, which are the indented lines.
    const summary = outcome.replace(/\n {2}.*/g, "");
    if (summary === outcome) toast(summary);
    else offerUndo(action, summary);
  });
}

export async function toggleWatcher() {
  try {
    const { on } = await call("watch", { on: !(await call("watch")).on });
    toast(on ? "The watcher is on, and triages each new idea." : "The watcher is off.");
  } catch (error) {
    toastFailure(error);
  }
}
