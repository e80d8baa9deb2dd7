/** Shows the jobs that run, and how each ended, whichever page or command has started them. */

/** @import { JobStart } from "../lib/api-types.js" */
/** @import { Job } from "../lib/operations.js" */

import { offerUndo } from "../ideas/actions.js";
import { call, ignoreFailure } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { dateFormat } from "../lib/format.js";
import { causeOfFailure, dismissJob, endOf, followed } from "../lib/jobs.js";
import { Signal } from "../lib/signal.js";
import { pause } from "../lib/tasks.js";
import { act, changes } from "./changes.js";
import { button, iconButton } from "./controls.js";
import { kindOf } from "./job-kinds.js";
import { toast, toastFailure, toasts } from "./toast.js";

const POLL_MILLISECONDS = 2000;
// A job that runs is shown only if it is still there after this time. Most of the app's own end
// sooner, and a view that shows its job itself has been drawn by then.
const SECOND_LOOK_MILLISECONDS = 500;
// Anything but a failure is no news after a day.
const NEWS_MILLISECONDS = 86_400_000;
// Not "5 min ago", since the message is drawn once and may stay for days.
const ENDED = dateFormat({ dateStyle: "medium", timeStyle: "short" });

/** The kinds of the jobs that were running at the last look. */
export const runningKinds = new Signal(/** @type {string[]} */ ([]));

/**
 * The messages that stay until they are dismissed, by their job's id.
 * @type {Map<string, HTMLElement>}
 */
const outcomes = new Map();

export function spinner() {
  return h("span", { class: "spinner", "aria-hidden": true });
}

/**
 * Shows a job's progress with a way to cancel it, and then its failure or its cancel.
 * @param {string} label Stands until the job reports something.
 * @param {JobStart | Promise<JobStart>} start
 * @returns {Promise<string | null>} Its result, unless it failed or was cancelled.
 */
export async function withProgress(label, start) {
  const end = await follow(label, start);
  if (end === null || typeof end === "string") return end;
  if (end.state !== "done") {
    tell(end);
    return null;
  }
  await dismissJob(end);
  return end.message;
}

/**
 * Works like `withProgress`, and also says what the job has done, with its undo.
 * @param {string} label
 * @param {JobStart | Promise<JobStart>} start
 */
export async function withOutcome(label, start) {
  const end = await follow(label, start);
  if (typeof end === "string") toast(end);
  else if (end) tell(end);
}

/**
 * Shows a job's progress until it has ended.
 * @param {string} label
 * @param {JobStart | Promise<JobStart>} start
 * @returns {Promise<Job | string | null>} The job, the reply's message if no job was needed, or
 *   null after a refusal, which has been shown.
 */
async function follow(label, start) {
  const cancelling = new AbortController();
  const words = h("p", {}, label);
  const cancel = button("Cancel", () => {
    cancelling.abort();
    words.replaceChildren("Cancelling…");
  });
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: "toast working" },
    spinner(),
    words,
    cancel,
    iconButton("close", "Hide until it has ended", () => element.remove()),
  );
  /** @param {string} message */
  function onProgress(message) {
    if (message !== words.textContent && !cancelling.signal.aborted) words.replaceChildren(message);
  }
  toasts.prepend(element);
  try {
    const { job: id, message } = await start;
    return id ? await endOf(id, { onProgress, cancel: cancelling.signal }) : message;
  } catch (error) {
    return toastFailure(error);
  } finally {
    element.remove();
  }
}

/**
 * Says how a job has ended.
 * @param {Job} job
 * @param {{isLate?: boolean}} [options] A job that ended unwatched has to wait to be read.
 */
function tell(job, { isLate = false } = {}) {
  const { name, address, summary, isChore } = kindOf(job);
  if (hasFailed(job)) {
    keepInSight(job, `${name} failed. ${causeOfFailure(job)} ${job.achieved}`);
    return;
  }
  let message = `${name} was cancelled. ${job.achieved}`.trim();
  if (job.state === "done") {
    if (isChore) return;
    message = summary?.(job.message) || `${name} has finished.`;
  }
  // A line that starts with a cross says which part of the work has failed.
  if (isLate || message.includes("\n✗")) {
    keepInSight(job, message);
    return;
  }
  dismissJob(job);
  if (job.action) offerUndo(job.action, message, { stays: job.state === "cancelled" });
  else if (address && job.state === "done") {
    toast(message, { button: { label: "Show", run: () => location.assign(address) } });
  } else toast(message);
}

/** @param {Job} job */
function hasFailed({ state }) {
  return state === "failed" || state === "interrupted";
}

/**
 * Shows a message that neither time, nor another message, nor a reload takes away.
 * @param {Job} job
 * @param {string} message
 */
function keepInSight(job, message) {
  const { action } = job;
  const { address } = kindOf(job);
  const ended = new Date(job.ended ?? job.started);
  /** @param {() => unknown} [then] */
  const dismissing = (then) => () => {
    outcomes.get(job.id)?.remove();
    return Promise.all([dismissJob(job), then?.()]);
  };
  const element = h(
    "div",
    { class: hasFailed(job) ? "toast kept error" : "toast kept" },
    h("p", { tabindex: 0 }, withCode(message.trim()), " ", h("time", {}, ENDED.format(ended))),
    action &&
      button(
        "Undo",
        dismissing(() => act(call("undo", { action }), ({ message }) => message)),
      ),
    address &&
      job.state === "done" &&
      button(
        "Show",
        dismissing(() => location.assign(address)),
      ),
    iconButton("close", "Dismiss", dismissing()),
  );
  outcomes.set(job.id, element);
  toasts.prepend(element);
}

/**
 * Returns whether the open view shows this job, which it says by an element's `data-job`.
 * @param {Job} job
 */
function isInTheView({ id }) {
  return Boolean(document.querySelector(`[data-job="${CSS.escape(id)}"]`));
}

/**
 * Returns whether the open view is going to show this job, once its own poll has brought it.
 * @param {Job} job
 */
function isAwaited({ kind }) {
  return Boolean(document.querySelector(`[data-awaits-job="${CSS.escape(kind)}"]`));
}

/**
 * Shows a job that no part of this page follows.
 * @param {Job} job
 */
async function adopt(job) {
  if (isInTheView(job)) {
    if (job.state !== "running") dismissJob(job);
    return;
  }
  if (isAwaited(job)) return;
  followed.add(job.id);
  if (job.state === "running") {
    const end = await follow(`${kindOf(job).name}…`, { job: job.id, message: "" });
    if (end && typeof end !== "string") tell(end);
    changes.set(changes.value + 1);
  } else if (hasFailed(job) || Date.now() - Date.parse(job.ended ?? "") < NEWS_MILLISECONDS) {
    tell(job, { isLate: true });
  } else dismissJob(job);
}

/** Follows the app's jobs for as long as the page is open. */
export async function showJobs() {
  /** @type {Map<string, Job>} */
  let seen = new Map();
  for (;;) {
    const reply = document.hidden ? null : await call("open_jobs").catch(ignoreFailure);
    let hasNewJobs = false;
    if (reply) {
      // The watcher's passes are routine, and the Usage page lists them.
      const jobs = reply.jobs.filter(({ kind }) => kind !== "watch");
      for (const job of jobs.filter(({ id }) => !followed.has(id))) {
        if (seen.has(job.id)) adopt(job);
        else hasNewJobs = true;
      }
      const listed = new Map(jobs.map((job) => [job.id, job]));
      // These were dismissed in another window, or have made way for the same failure again.
      for (const { id, state } of seen.values()) {
        if (state !== "running" && !listed.has(id)) outcomes.get(id)?.remove();
      }
      seen = listed;
      const kinds = jobs.filter(({ state }) => state === "running").map(({ kind }) => kind);
      if (kinds.join() !== runningKinds.value.join()) runningKinds.set(kinds);
    }
    await pause(hasNewJobs ? SECOND_LOOK_MILLISECONDS : POLL_MILLISECONDS);
  }
}
