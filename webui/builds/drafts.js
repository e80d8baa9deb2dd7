/** The note and the comments of a review that has not been sent. The browser keeps them. */

/** @import { BuildSummary } from "../lib/operations.js" */

import { Signal, watch } from "../lib/signal.js";
import { readStored, writeStored } from "../lib/storage.js";

/**
 * @typedef {object} Place A line of the diff. With its code, it matches no other after a change.
 * @property {string} path
 * @property {number} line In the new file, or for a removed line in the old one.
 * @property {boolean} isRemoved
 * @property {string} code
 */
/** @typedef {Place & {text: string}} Comment */
/** @typedef {{note: string, comments: Comment[]}} Words */

const KEY = "ideamine.reviews";

/** Counts the writes, of which another tab may make some. */
const revision = new Signal(0);
const announceWrite = () => revision.set(revision.value + 1);
addEventListener("storage", announceWrite);

/** @returns {Record<string, Words>} */
const readAll = () => JSON.parse(readStored(KEY) || "{}");

/** The time tells two builds of one idea apart. @param {BuildSummary} build */
const keyOf = ({ idea, queued }) => `${idea} ${queued}`;

/** @param {Place} a @param {Place} b */
export function isSamePlace(a, b) {
  return a.line === b.line && a.path === b.path && a.isRemoved === b.isRemoved && a.code === b.code;
}

/** @param {BuildSummary[]} builds */
export function dropDraftsExceptOf(builds) {
  const wanted = new Set(builds.map(keyOf));
  const all = Object.entries(readAll());
  const kept = all.filter(([key]) => wanted.has(key));
  if (kept.length < all.length) writeStored(KEY, JSON.stringify(Object.fromEntries(kept)));
}

/** One build's draft. */
export class Draft {
  words = new Signal(/** @type {Words} */ ({ note: "", comments: [] }));
  #key = "";

  /** @param {AbortSignal} until */
  constructor(until) {
    watch([revision], () => this.#read(), until);
  }

  get isEmpty() {
    const { note, comments } = this.words.value;
    return !note.trim() && !comments.length;
  }

  /** @param {BuildSummary} build */
  open(build) {
    if (keyOf(build) === this.#key) return;
    this.#key = keyOf(build);
    this.#read();
  }

  /** @param {string} note */
  setNote(note) {
    this.#write({ ...this.words.value, note });
  }

  /**
   * Stores the comment on a line. A blank one is removed.
   * @param {Place} place
   * @param {string} text
   */
  setComment(place, text) {
    const comments = this.words.value.comments.filter((other) => !isSamePlace(other, place));
    if (text.trim()) comments.push({ ...place, text });
    comments.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
    this.#write({ ...this.words.value, comments });
  }

  /**
   * Removes what has been sent, and keeps what was typed meanwhile.
   * @param {Words} sent
   */
  remove(sent) {
    const { note, comments } = readAll()[this.#key] ?? this.words.value;
    const wasSent = (/** @type {Comment} */ comment) =>
      sent.comments.some((other) => isSamePlace(other, comment) && other.text === comment.text);
    this.#write({
      note: note === sent.note ? "" : note,
      comments: comments.filter((comment) => !wasSent(comment)),
    });
  }

  #read() {
    this.words.set(readAll()[this.#key] ?? { note: "", comments: [] });
  }

  /** @param {Words} words */
  #write(words) {
    writeStored(KEY, JSON.stringify({ ...readAll(), [this.#key]: words }));
    announceWrite();
  }
}
