/** Calls the server's operations, logged in with the code that a link brought. */

/** @import { Call } from "./api-types.js" */

import { ApiError } from "./api-error.js";
import { readStored, writeStored } from "./storage.js";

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

export const IS_READ_ONLY = /** @type {boolean} */ (false);
/** Whether this is another device's page on a hub, which offers no settings, files or models. */
export const IS_REMOTE =
  location.hash.includes("pair=") ||
  (!location.hash.includes("code=") && readStored(TOKEN_KEY).startsWith(DEVICE_PREFIX));
export const LOGIN_HELP =
  "Type `/ideas-web` in Claude Code, or run `ideamine web`, and open the link that it gives. For a phone, run `ideamine pair` on the hub.";

/**
 * Calls an operation, and returns its reply. A failure is thrown as an `ApiError`.
 * @type {Call}
 */
export const call = async (name, ...[args]) => {
  await loggingIn;
  return post(name, args ?? {});
};

/**
 * Posts JSON to an operation or to one of the two login routes, and returns the reply.
 * @param {string} name
 * @param {object} args
 */
async function post(name, args) {
  const body = JSON.stringify(args, wellFormed);
  const patience = IS_REMOTE && DEVICE_MILLISECONDS[name];
  const reply = await fetch(`/api/${name}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      Authorization: `Bearer ${readStored(TOKEN_KEY)}`,
    },
    body,
    signal: patience ? AbortSignal.timeout(patience) : null,
    keepalive: isLeaving && body.length < KEEPALIVE_CHARACTERS,
  })
    .then(readReply)
    .catch(() => {
      throw new ApiError(
        "unreachable",
        IS_REMOTE
          ? "The hub is not answering. You can still capture ideas."
          : "ideamine is not answering. Start it with `ideamine`.",
      );
    });
  if (reply.ok) return reply;
  if (reply.code === "login") throw new ApiError("login", `You are logged out. ${LOGIN_HELP}`);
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
 * Exchanges the one-time code in the URL for a token. A spent code changes nothing, so a page that
 * has a token stays logged in.
 */
async function redeemCode() {
  const [path, query] = location.hash.split("?");
  const parameters = new URLSearchParams(query);
  const kind = parameters.has("pair") ? "pair" : "code";
  const code = parameters.get(kind);
  if (!code) return;
  parameters.delete(kind);
  history.replaceState(null, "", `${path}?${parameters}`.replace(/\?$/, ""));
  /** @type {{token: string} | null} */
  const reply = await post(kind === "pair" ? "paired" : "login", { code }).catch(() => null);
  if (reply) useToken(reply.token);
}

/**
 * Stores a token. The page is built for either a device's token or a local one, so it reloads if
 * the kind changes.
 * @param {string} token
 */
export function useToken(token) {
  writeStored(TOKEN_KEY, token);
  if (token.startsWith(DEVICE_PREFIX) !== IS_REMOTE) location.reload();
}

/**
 * Settles once every code seen so far has been redeemed. Calls wait for it.
 * @type {Promise<unknown>}
 */
let loggingIn = redeemCode();
addEventListener("hashchange", () => {
  loggingIn = Promise.all([loggingIn, redeemCode()]);
});
addEventListener("pagehide", () => {
  isLeaving = true;
});
addEventListener("pageshow", () => {
  isLeaving = false;
});
