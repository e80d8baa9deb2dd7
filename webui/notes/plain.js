/** Markdown as one run of words, for an excerpt. */

// Each mark, and what stays of it.
const MARKS = /** @type {[RegExp, string][]} */ ([
  [/!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]/g, "$1"],
  [/!?\[([^[\]]*)\]\([^)]*\)/g, "$1"],
  // A callout's type, and a footnote's number.
  [/\[![^\]\n]+\][+-]?|\[\^[^\]\s]+\]:?/g, ""],
  [/\^\[([^\]]*)\]/g, " ($1)"],
  [/(==|~~)(?=\S)(.*?\S)\1/g, "$2"],
  [/^(?:[ \t]*>)+|\*\*|`+/gm, ""],
]);

/** @param {string} markdown */
export function stripMarkdown(markdown) {
  return MARKS.reduce((text, [mark, rest]) => text.replace(mark, rest), markdown).trim();
}
