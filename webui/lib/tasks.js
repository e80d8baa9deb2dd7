/** Ways to keep requests in order. */

/**
 * Runs `task` one at a time. Calls that come while it runs share a single further run.
 * @param {() => Promise<unknown>} task
 * @returns {() => Promise<unknown>} Settles after a run that began after the call.
 */
export function coalesced(task) {
  const inTurn = queue();
  /** @type {Promise<unknown> | null} */
  let waiting = null;
  return () => {
    waiting ??= inTurn(() => {
      waiting = null;
      return task();
    });
    return waiting;
  };
}

/** Returns a function that runs each task after the earlier ones have ended. */
export function queue() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** @template T @param {() => Promise<T>} task */
  return (task) => {
    const result = last.then(task);
    last = Promise.allSettled([result]);
    return result;
  };
}

/**
 * Returns a function that runs `task` once calls to it have stopped for `milliseconds`.
 * @param {() => unknown} task
 * @param {number} milliseconds
 */
export function debounced(task, milliseconds) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(task, milliseconds);
  };
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Runs `task` now and after each interval, skipping runs while the page is hidden.
 * @param {() => Promise<unknown>} task
 * @param {number} intervalMilliseconds
 * @param {AbortSignal} until
 */
export async function repeat(task, intervalMilliseconds, until) {
  do {
    if (!document.hidden) await task();
    await pause(intervalMilliseconds);
  } while (!until.aborted);
}
