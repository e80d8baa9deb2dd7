/** What a model can be asked to do from any view. */

/** @import { Offered } from "../lib/records.js" */

import { withProgress } from "../components/progress.js";
import { toast, toastFailure } from "../components/toast.js";
import { offerUndo } from "../ideas/actions.js";
import { lanes, refresh } from "../ideas/archive.js";
import { call, ignoreFailure, newChangeId } from "../lib/api.js";
import { Signal } from "../lib/signal.js";

const MOST_TRIAGED = 100;

/** What has a program or a key. The rest gets no button. */
export const offered = new Signal(/** @type {Offered} */ ({ purposes: [], build: false }));
/** Whether a triage or a build is under way. A second click must not start a second one. */
export const isWorking = new Signal(false);

export async function refreshOffered() {
  const reply = await call("offered").catch(ignoreFailure);
  if (reply && JSON.stringify(reply) !== JSON.stringify(offered.value)) offered.set(reply);
}

/** @param {string} purpose */
export const canUse = (purpose) => offered.value.purposes.includes(purpose);
export const canAsk = () => canUse("ask");
export const canTriage = () => canUse("triage");
export const inboxSize = () => lanes.value?.inbox.length ?? 0;

/** @param {() => Promise<unknown>} work */
export async function runExclusively(work) {
  if (isWorking.value) return;
  isWorking.set(true);
  await work().finally(() => isWorking.set(false));
  await refresh();
}

export function triage() {
  return runExclusively(async () => {
    const action = newChangeId();
    const args = { limit: MOST_TRIAGED, caller: { change_id: action } };
    const result = await withProgress("Triaging…", "sort", args);
    if (result === null) return;
    // The board shows the verdicts, which are the indented lines.
    const summary = result.replace(/\n {2}.*/g, "");
    if (summary === result) toast(summary);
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
