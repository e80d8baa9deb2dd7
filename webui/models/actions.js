/** What a model can be asked to do from any view. */

/** @import { Card, Reply } from "../lib/api-types.js" */

import { runningKinds, withOutcome } from "../components/progress.js";
import { toast, toastFailure } from "../components/toast.js";
import { lanes, refresh } from "../ideas/archive.js";
import { shown } from "../ideas/shown.js";
import { call, ignoreFailure } from "../lib/api.js";
import { startJob } from "../lib/jobs.js";
import { Signal } from "../lib/signal.js";

/** @typedef {Omit<Reply<"offered">, "message"> & {unattended: boolean}} Offered */
/** @typedef {Offered["purposes"][number]} Purpose */

// Bounds what one click can cost.
export const MAX_TRIAGED = 100;

/** The purposes that have a program or a key. The others get no button. */
export const offered = new Signal(
  /** @type {Offered} */ ({ purposes: [], build: false, unattended: false }),
);
/** Whether a triage or a build is under way. A second click must not start a second one. */
export const isWorking = new Signal(false);

/** Whether the open view shows ideas, so that its filters say which ones the user means. */
export const isAmongIdeas = new Signal(false);

/** Returns the cards by lane that Triage and Build choose from. */
export function cardsInSight() {
  return isAmongIdeas.value ? shown.value : lanes.value;
}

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
/** Whether a triage runs, also one from before a reload or from a terminal. */
export const isTriaging = () => runningKinds.value.includes("sort");

/**
 * Returns the cards that a triage would judge: the inbox, and what was queued by hand and has no
 * brief yet.
 * @param {typeof lanes.value} [among] By default those in sight.
 * @returns {Card[]}
 */
export function awaitingTriage(among = cardsInSight()) {
  const open = among ? [...among.do, ...among.maybe, ...among.inbox] : [];
  return open.filter((card) => card.awaits_triage);
}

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

/**
 * Has a model judge ideas, and offers to undo its verdicts.
 * @param {Card[]} [cards] By default those in sight that await it.
 */
export async function triage(cards = awaitingTriage()) {
  if (!cards.length) return toast("No idea here awaits triage.");
  // The ideas are named, so that no more are judged than a button has counted. Of too many, the
  // app chooses the most urgent, unless a filter has left some out.
  const isEvery = cards.length === awaitingTriage(lanes.value).length;
  const oldest = [...cards].sort((a, b) => a.id - b.id).slice(0, MAX_TRIAGED);
  const ids = isEvery && cards.length > MAX_TRIAGED ? [] : oldest.map(({ uid }) => uid);
  return runExclusively(() =>
    withOutcome("Triaging…", startJob("sort", { ids, limit: MAX_TRIAGED })),
  );
}

export async function toggleWatcher() {
  try {
    const { on } = await call("watch", { on: !(await call("watch")).on });
    toast(on ? "The watcher is on, and triages each new idea." : "The watcher is off.");
  } catch (error) {
    toastFailure(error);
  }
}
