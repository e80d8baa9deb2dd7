/** Operations that take long. They run in the app, and the page follows them by polling. */

/** @import { JobCall, JobName, JobStart } from "./api-types.js" */

import { ApiError, call, ignoreFailure } from "./api.js";
import { pause } from "./tasks.js";

const POLL_MILLISECONDS = 300;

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
 * Waits for a job to end, and returns its message. A failure is thrown, with the job's state as
 * its code.
 * @param {JobStart | Promise<JobStart>} start
 * @param {{onProgress?: (message: string) => void, cancel?: AbortSignal}} [options]
 */
export async function followJob(start, { onProgress, cancel } = {}) {
  const { job: id, message } = await start;
  if (!id) return message;
  for (;;) {
    if (cancel?.aborted) await call("cancel_job", { id }).catch(ignoreFailure);
    const [job] = (await call("jobs", { id })).jobs;
    if (job.state === "done") return job.message;
    if (job.state === "interrupted") throw new ApiError(job.state, "ideamine stopped midway.");
    if (job.state !== "running") throw new ApiError(job.state, job.message);
    if (job.message) onProgress?.(job.message);
    await pause(POLL_MILLISECONDS);
  }
}
