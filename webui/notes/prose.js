/** Builds a note's elements from the tree that the server has parsed. */

/** @import { Node as NoteNode } from "../lib/operations.js" */

import { call, ignoreFailure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { noteAddress } from "./links.js";

const PLAIN_TAGS = /** @type {const} */ ([
  ...["p", "br", "hr", "em", "strong", "s", "code", "blockquote", "ul", "li"],
  ...["thead", "tbody", "tr", "th", "td"],
]);

/**
 * Builds elements from a parsed note. A kind of node that is not known becomes a plain span.
 * @param {(NoteNode | string)[]} nodes
 * @param {string} path
 * @returns {(HTMLElement | string)[]}
 */
export function prose(nodes, path) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const { kind, to, place } = node;
    const children = prose(node.children, path);
    // A note's headings may skip levels, and the page has its own above them.
    if (/^h\d$/.test(kind)) return h("h3", { class: kind, dir: "auto" }, children);
    if (kind === "note" && to) return h("a", { href: noteAddress(to, place ?? "") }, children);
    if (kind === "web") return h("a", { href: to, target: "_blank", rel: "noreferrer" }, children);
    if (kind === "missing") return h("span", { class: kind, title: `No note ${to}` }, children);
    if (kind === "image" && to) return image(path, to, children);
    if (kind === "tag") return h("span", { class: "note-tag" }, children);
    if (kind === "table") return h("table", { tabindex: 0 }, children);
    if (kind === "pre") return h("pre", { tabindex: 0 }, children);
    if (kind === "ol") return h("ol", { start: place }, children);
    const tag = PLAIN_TAGS.find((candidate) => candidate === kind) ?? "span";
    return h(tag, { dir: tag === "p" ? "auto" : null }, children);
  });
}

/**
 * Shows an image's alternative text, and replaces it with the image once that has been fetched.
 * @param {string} note
 * @param {string} name
 * @param {(HTMLElement | string)[]} words
 */
function image(note, name, words) {
  const place = h("span", { class: "missing", title: name }, words);
  call("note_image", { note, image: name }).then(
    ({ url }) => place.replaceWith(h("img", { src: url, alt: place.textContent })),
    ignoreFailure,
  );
  return place;
}

/**
 * Scrolls to a heading or a `^block`, as a wikilink or a web address writes it, or else to the top.
 * @param {HTMLElement} article
 * @param {string} heading
 */
export function scrollToHeading(article, heading) {
  /** @param {string} text */
  const normalized = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wanted = normalized(heading.split(/ › |#/).at(-1) ?? "");
  let target;
  if (wanted && heading.startsWith("^")) {
    const blocks = [...article.querySelectorAll("p, li")];
    target = blocks.findLast((block) => block.textContent.endsWith(heading));
  } else if (wanted) {
    const headings = [...article.querySelectorAll("h3")];
    target = headings.find((candidate) => normalized(candidate.textContent) === wanted);
  }
  (target ?? article).scrollIntoView();
}
