/** How pages call operations. A published page has a stand-in for the server. */

/** @import { FormCall } from "./api-types.js" */

import { ApiError } from "./api-error.js";
import { call } from "./server.js";

export {
  fetchFile,
  hasToken,
  IS_READ_ONLY,
  IS_REMOTE,
  LOGIN_HELP,
  linkProblem,
  logIn,
} from "./server.js";
export { ApiError, call };

/**
 * Works like `call`, for values as a form holds them. The server parses the text of a number, a
 * flag or a choice, and explains what is wrong with it.
 */
export const submitForm = /** @type {FormCall} */ (call);

/**
 * Returns the error if it is an `ApiError`. Anything else is a bug in the page, and is rethrown.
 * @param {unknown} error
 */
export function asApiError(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

/**
 * Turns an `ApiError` into null, for a request that the page can do without.
 * @param {unknown} error
 */
export function ignoreFailure(error) {
  asApiError(error);
  return null;
}

/** Returns a random id, by which the server recognizes a retried request. */
export function newChangeId() {
  // `crypto.randomUUID` is missing behind a proxy without TLS.
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
