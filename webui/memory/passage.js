/** Shows where the passage that a search has matched stands in an open memory. */

/** @import { Excerpt } from "../lib/operations.js" */

// Only these are compared, since rendered Markdown has lost its marks.
const LETTER = /[\p{L}\p{N}]/gu;
// Enough to tell the place, and seldom so many that a link's address lies among them.
const ANCHOR_LETTERS = 40;
// Where a passage leaves text out, and where it may also go on with another turn.
const SEAMS = [/…| → /, /…| → |\d*[.:?!] /];
const HIGHLIGHT = "passage";

/**
 * Returns the runs of letters by which to find an excerpt, the surest first.
 * @param {Excerpt} excerpt
 */
export function anchorsOf({ parts }) {
  return [...new Set(SEAMS.map((seam) => anchorWithin(parts, seam)))].filter(Boolean);
}

/**
 * Returns the letters from the first matching word on, and earlier ones if a seam comes soon.
 * @param {string[]} parts
 * @param {RegExp} seam
 */
function anchorWithin(parts, seam) {
  const [before = "", ...rest] = parts.length > 1 ? parts : ["", ...parts];
  const earlier = before.split(seam).at(-1)?.match(LETTER) ?? [];
  const later = rest.join("").replace(/^…/, "").split(seam)[0]?.match(LETTER) ?? [];
  const letters = [...earlier, ...later];
  const start = Math.max(0, Math.min(earlier.length, letters.length - ANCHOR_LETTERS));
  return letters.slice(start, start + ANCHOR_LETTERS).join("");
}

/**
 * Scrolls to the first place that has these letters, and marks it. Returns whether there is one.
 * @param {HTMLElement} page
 * @param {string} anchor
 */
export function showPassage(page, anchor) {
  const range = rangeOf(page, anchor);
  const pane = page.parentElement;
  if (!(range && pane)) return false;
  CSS.highlights?.set(HIGHLIGHT, new Highlight(range));
  // Not `scrollIntoView`, since one pasted log may be many screens long.
  const top = range.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (top < 0 || top > (pane.clientHeight * 3) / 4) pane.scrollBy(0, top - pane.clientHeight / 3);
  return true;
}

export function unmarkPassage() {
  CSS.highlights?.delete(HIGHLIGHT);
}

/** @param {HTMLElement} page @param {string} anchor */
function rangeOf(page, anchor) {
  const walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
  /** @type {{node: Node, offset: number}[]} */
  const pieces = [];
  let letters = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    pieces.push({ node, offset: letters.length });
    letters += node.nodeValue?.match(LETTER)?.join("") ?? "";
  }
  const start = letters.indexOf(anchor);
  if (start < 0) return null;
  const end = start + anchor.length;
  const [first, last] = [start, end - 1].map((at) => pieces.findLast(({ offset }) => offset <= at));
  if (!(first && last)) return null;
  const range = new Range();
  range.setStart(first.node, positionOf(first.node, start - first.offset));
  range.setEnd(last.node, positionOf(last.node, end - 1 - last.offset) + 1);
  return range;
}

/**
 * Returns where a text has the letter that follows so many others.
 * @param {Node} text
 * @param {number} others
 */
function positionOf(text, others) {
  return [...(text.nodeValue ?? "").matchAll(LETTER)][others]?.index ?? 0;
}
