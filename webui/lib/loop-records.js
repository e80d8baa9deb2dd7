/** The replies of the operations that tie ideas, memory and builds together. */

/** @import { Item } from "./memory-records.js" */

/**
 * @typedef {object} Backstory
 * @property {Record<string, string>} context
 * @property {string | null} chat
 * @property {string[]} memory
 * @property {{started: string, line: string, commits: string[]}[]} builds
 * @property {string} routing
 * @property {Record<string, string>} overwritten
 */

/** @typedef {{model: string, builds: number, first_passes: number, succeeded: number, tokens: number, cost: number}} BuildRecord */
/** @typedef {{item: Item, reason: "stale" | "fading" | "unfinished", why: string}} Due */
/** @typedef {{kind: "idea" | "note" | "plan" | "chat" | "rule" | "entry", title: string, view: string, weak: boolean}} Match */

/**
 * @typedef {object} LoopReplies
 * @property {{backstory: Backstory}} backstory
 * @property {{models: BuildRecord[], dearest: string, saving: number}} builds
 * @property {object} keep_reviewed
 * @property {{loose_ends: {id: string, text: string, memory: string, chat: string}[]}} loose_ends
 * @property {{due: Due[]}} review
 * @property {{matches: Match[]}} search
 * @property {{url: string | null}} show
 */

export {};
