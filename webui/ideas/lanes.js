/** The lanes and ratings that an idea can have, in the order in which pages list them. */

/** @import { Card } from "../lib/api-types.js" */

/** @typedef {Card["lane"]} Lane */

/** @type {Lane[]} */
export const BOARD_LANES = ["inbox", "do", "maybe", "doing", "done"];
/** @type {Lane[]} */
export const PARKED_LANES = ["skip", "dropped"];
/** @type {Lane[]} */
export const OPEN_LANES = ["doing", "do", "maybe", "inbox"];
/** @type {Lane[]} The lanes in which due dates and the user's own order count. */
export const ARRANGED_LANES = [...OPEN_LANES, "skip"];
export const LIVE_LANES = [...BOARD_LANES, ...PARKED_LANES];
/** @type {Lane[]} */
export const LANES = [...LIVE_LANES, "removed"];

/** The words for the impacts 1 to 5. */
export const IMPACTS = ["Minor", "Small", "Useful", "Large", "Major"];
/** @type {NonNullable<Card["size"]>[]} */
export const SIZES = ["xs", "s", "m", "l", "xl"];
export const MODELS = /** @type {const} */ (["haiku", "sonnet", "opus", "fable"]);

/**
 * Returns an object with a value for each lane.
 * @template T
 * @param {(lane: Lane) => T} make
 */
export function perLane(make) {
  return /** @type {Record<Lane, T>} */ (
    Object.fromEntries(LANES.map((lane) => [lane, make(lane)]))
  );
}
