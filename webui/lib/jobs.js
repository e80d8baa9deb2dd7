/** Operations that take long. They run in the app, and the page follows them by polling. */

/** @import { JobCall, JobName, JobStart } from "./api-types.js" */
/** @import { Job } from "./operations.js" */

import { ApiError, asApiError, call, ignoreFailure } from "./api.js";
import { pause } from "./tasks.js";

const POLL_MILLISECONDS = 300;

/**
 * The ids of the jobs whose progress and end some part of this page has taken care of.
 * @type {Set<string>}
 */
export const followed = new Set();

/** @typedef {{onProgress?: (message: string) => void, cancel?: AbortSignal}} FollowOptions */

/**
 * Calls an operation, and returns as soon as its job has started.
 * @type {JobCall}
 */
export const startJob = (name, ...[args]) => {
  // `JobCall` has checked the other arguments. TypeScript cannot do so again for an unknown name.
  const start = /** @type {(name: JobName, args: {wait: false}) => Promise<JobStart>} */ (call);
  return start(name, { ...args, wait: false });
};

/**
 * Waits for a job to end, and returns it as it ended. It outlasts a restart of the app.
 * @param {string} id
 * @param {FollowOptions} [options]
 */
export async function endOf(id, { onProgress, cancel } = {}) {
  followed.add(id);
  for (;;) {
    if (cancel?.aborted) await call("cancel_job", { id }).catch(ignoreFailure);
    try {
      const [job] = (await call("jobs", { id })).jobs;
      if (job.state !== "running") return job;
      if (job.message) onProgress?.(job.message);
    } catch (error) {
      if (asApiError(error).code !== "unreachable") throw error;
    }
    await pause(POLL_MILLISECONDS);
  }
}

/**
 * Records that the user has been told how a job ended, so that no page tells it again.
 * @param {{id: string}} job
 */
export function dismissJob({ id }) {
  return call("dismiss_job", { id }).catch(ignoreFailure);
}

/**
 * Waits for a job to end, and returns its message, for a caller that shows the outcome itself. A
 * failure is thrown, with the job's state as its code.
 * @param {JobStart | Promise<JobStart>} start
 * @param {FollowOptions} [options]
 */
export async function followJob(start, options) {
  const { job: id, message } = await start;
  if (!id) return message;
  const job = await endOf(id, options);
  await dismissJob(job);
  if (job.state === "done") return job.message;
  throw new ApiError(job.state, causeOfFailure(job));
}

/** @param {Job} job */
export function causeOfFailure({ state, message }) {
  // The message of an interrupted job is still its last progress.
  return state === "interrupted" ? "ideamine stopped midway." : message;
}
