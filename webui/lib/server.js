/** Calls the server's operations, logged in with the code that a link brought. */

/** @import { Call } from "./api-types.js" */

import { ApiError } from "./api-error.js";
import { onReturn, reportOutage } from "./outage.js";
import { Signal } from "./signal.js";
import { readStored, writeStored } from "./storage.js";
import { alsoUnsavedIf } from "./unsaved.js";

const TOKEN_KEY = "ideamine.token";
// What the token of a paired device starts with.
const DEVICE_PREFIX = "hub_";
// Browsers refuse to let a request outlive its page when the body passes 64 KiB.
const KEEPALIVE_CHARACTERS = 16_000;
// On a poor connection, a capture is better kept on the device than left waiting.
/** @type {Record<string, number>} */
const DEVICE_MILLISECONDS = { add: 4000, add_picture: 120_000 };
const TOO_LARGE = 413;

// Set while the page unloads, when a request has to outlive it.
let isLeaving = false;
// If one of them fails, the page has the only copy of what it was to save.
let callsUnderWay = 0;
alsoUnsavedIf(() => callsUnderWay);

export const IS_READ_ONLY = /** @type {boolean} */ (false);
/** Whether this is another device's page on a hub, which offers no settings, files or models. */
export const IS_REMOTE =
  location.hash.includes("pair=") ||
  (!location.hash.includes("code=") && readStored(TOKEN_KEY).startsWith(DEVICE_PREFIX));
export const LOGIN_HELP =
  "Type `/ideas-web` in Claude Code, or run `ideamine web`, and open the link that it gives. For a phone, run `ideamine pair` on the hub.";
/** Why the link that has opened this page did not log it in. */
export const linkProblem = new Signal("");

/**
 * Calls an operation, and returns its reply. A failure is thrown as an `ApiError`.
 * @type {Call}
 */
export const call = async (name, ...[args]) => {
  await loggingIn;
  callsUnderWay += 1;
  try {
    return await post(name, args ?? {});
  } catch (error) {
    if (isLoginFailure(error)) throw new ApiError("login", `You are logged out. ${LOGIN_HELP}`);
    throw error;
  } finally {
    callsUnderWay -= 1;
  }
};

/** @param {unknown} error */
function isLoginFailure(error) {
  return error instanceof ApiError && error.code === "login";
}

/**
 * Posts JSON to an operation or to one of the two login routes, and returns the reply.
 * @param {string} name
 * @param {object} args
 */
async function post(name, args, token = readStored(TOKEN_KEY)) {
  const body = JSON.stringify(args, wellFormed);
  const patience = IS_REMOTE && DEVICE_MILLISECONDS[name];
  const reply = await fetch(`/api/${name}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      Authorization: `Bearer ${token}`,
    },
    body,
    signal: patience ? AbortSignal.timeout(patience) : null,
    keepalive: isLeaving && body.length < KEEPALIVE_CHARACTERS,
  })
    .then(readReply)
    .catch(() => {
      throw new ApiError("unreachable", reportOutage(IS_REMOTE ? "hub" : "app"));
    });
  if (reply.ok) return reply;
  throw new ApiError(reply.code, reply.error, reply.field);
}

/** @param {Response} response */
function readReply(response) {
  const isOurs = response.headers.get("Content-Type")?.includes("json");
  if (isOurs || response.status !== TOO_LARGE) return response.json();
  // Taken for a lost connection, it would be sent again without end.
  const error = "The proxy in front of the hub refuses this much. Raise its client_max_body_size.";
  return { code: "invalid", error };
}

/**
 * Fetches a file that needs the login. It gives null if the server lacks it, and throws an
 * `ApiError` for any other failure.
 * @param {string} path
 */
export async function fetchFile(path) {
  await loggingIn;
  try {
    const headers = { Authorization: `Bearer ${readStored(TOKEN_KEY)}` };
    const response = await fetch(path, { headers });
    if (response.status === 404) return null;
    if (response.ok) return await response.blob();
  } catch {
    // It is reported like a refusal.
  }
  throw new ApiError("unreachable", "It cannot be loaded.");
}

/**
 * Replaces lone surrogates while JSON is written, since half an emoji cannot be stored.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}

/**
 * Returns the one-time code in a link's fragment, with the route that takes it.
 * @param {string} link
 */
function codeIn(link) {
  const parameters = new URLSearchParams(link.split("#")[1]?.split("?")[1]);
  const [pair, code] = [parameters.get("pair"), parameters.get("code")];
  if (pair) return { route: "paired", code: pair };
  return code ? { route: "login", code } : null;
}

/** The link that the server was not there to take. */
let unredeemedLink = "";

/** Takes the one-time code out of the URL, and logs in with it. */
function redeemOwnLink() {
  const link = location.hash;
  if (!codeIn(link)) return;
  const [path, query] = link.split("?");
  const parameters = new URLSearchParams(query);
  for (const name of ["pair", "code"]) parameters.delete(name);
  history.replaceState(null, "", `${path}?${parameters}`.replace(/\?$/, ""));
  return redeem(link);
}

/**
 * Logs in with a link. A spent one changes nothing, so a page that has a token stays logged in.
 * @param {string} link
 */
async function redeem(link) {
  unredeemedLink = "";
  try {
    await logIn(link);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.code === "unreachable") unredeemedLink = link;
    else linkProblem.set(error.message);
  }
}

/**
 * Logs in with a login link, a pairing link or a token, and throws an `ApiError` if it is no good.
 * The page is built for either a device's token or a local one, so it reloads if the kind changes.
 * @param {string} text
 */
export async function logIn(text) {
  const link = codeIn(text);
  const token = link ? (await post(link.route, { code: link.code })).token : await tried(text);
  writeStored(TOKEN_KEY, token);
  linkProblem.set("");
  if (token.startsWith(DEVICE_PREFIX) !== IS_REMOTE) location.reload();
}

/**
 * Returns a token once the server has accepted it.
 * @param {string} token
 */
async function tried(token) {
  if (!/^[\w-]+$/.test(token)) {
    throw new ApiError("invalid", "Paste the whole of a pairing link, a login link or a token.");
  }
  await post("hub", {}, token).catch((error) => {
    throw isLoginFailure(error) ? new ApiError("login", "That token is wrong or revoked.") : error;
  });
  return token;
}

/** Returns whether this browser has been logged in, whether or not it still is. */
export function hasToken() {
  return Boolean(readStored(TOKEN_KEY));
}

/**
 * Settles once every code seen so far has been redeemed. Calls wait for it.
 * @type {Promise<unknown>}
 */
let loggingIn = Promise.resolve(redeemOwnLink());
addEventListener("hashchange", () => {
  loggingIn = Promise.all([loggingIn, redeemOwnLink()]);
});
onReturn(() => {
  if (unredeemedLink) loggingIn = redeem(unredeemedLink);
});
addEventListener("pagehide", () => {
  isLeaving = true;
});
addEventListener("pageshow", () => {
  isLeaving = false;
});
