/** Builds a note's elements from the tree that the server has parsed. */

/** @import { Node as NoteNode } from "../lib/operations.js" */

import { h } from "../lib/dom.js";
import { fileLink, image } from "./attachments.js";
import { callout } from "./callouts.js";
import { noteAddress } from "./links.js";

const PLAIN_TAGS = /** @type {const} */ ([
  ...["br", "hr", "em", "strong", "s", "code", "blockquote", "ul", "li"],
  ...["mark", "u", "sub", "sup", "kbd", "thead", "tbody", "tr"],
]);

/**
 * Builds elements from a parsed note. A kind of node that is not known becomes a plain span.
 * @param {(NoteNode | string)[]} nodes
 * @param {string} path The note's, or empty for a text that is no note.
 * @returns {(HTMLElement | string)[]}
 */
export function prose(nodes, path) {
  return nodes.map((node) =>
    typeof node === "string" ? node : element(node, prose(node.children, path), path),
  );
}

/** @param {NoteNode} node @param {(HTMLElement | string)[]} children @param {string} path */
function element({ kind, to, place, label }, children, path) {
  // A note's headings may skip levels, and the page has its own above them.
  if (/^h\d$/.test(kind)) return h("h3", { class: kind, dir: "auto" }, children);
  switch (kind) {
    case "p":
      return h("p", { dir: "auto" }, children);
    case "note":
      return h("a", { href: noteAddress(to ?? "", place ?? "") }, children);
    case "web":
      return h("a", { href: to, target: "_blank", rel: "noreferrer" }, children);
    case "missing":
      return h("span", { class: kind, title: path ? `${to} is not in the vault` : to }, children);
    case "file":
      return fileLink(to ?? "", children);
    case "image":
      return image(to ?? "", place, children);
    case "tag":
      return h("span", { class: "note-tag" }, children);
    case "table":
    case "pre":
      return h(kind, { tabindex: 0 }, children);
    case "th":
    case "td":
      return h(kind, { class: place }, children);
    case "ol":
      return h("ol", { start: place }, children);
    case "task":
      return task(label ?? " ", children);
    case "callout":
      return callout(label ?? "", place ?? "", children);
    case "embed":
    case "card":
      return h("div", { class: `note-${kind}` }, children);
    case "block_id":
      return h("span", { "data-block": place });
    case "footnotes":
      return h("ol", { class: kind, "aria-label": "Footnotes" }, children);
    case "footnote":
      return h("li", { "data-footnote": place, tabindex: -1 }, children);
    case "footnote_ref":
      return h(
        "sup",
        {},
        jump(`${place}`, `Footnote ${place}`, `[data-footnote="${place}"]`, place),
      );
    case "footnote_anchor":
      return jump("↩", `Back from footnote ${place}`, `[data-cites="${place}"]`);
    default:
      return h(PLAIN_TAGS.find((tag) => tag === kind) ?? "span", {}, children);
  }
}

/** @param {string} mark @param {(HTMLElement | string)[]} children */
function task(mark, children) {
  // Themes give other marks than x meanings of their own, so those are shown as they are.
  const box = { " ": "☐", x: "☑", X: "☑" }[mark] ?? `[${mark}]`;
  const [first] = children;
  if (first instanceof HTMLParagraphElement) first.prepend(`${box} `);
  else children.unshift(`${box} `);
  return h("li", { class: "note-task" }, children);
}

/**
 * Builds the way to a footnote or back. It is no link, since the URL's fragment names the view.
 * @param {string} text
 * @param {string} label
 * @param {string} selector
 * @param {string | null} [cites]
 */
function jump(text, label, selector, cites) {
  const properties = { type: "button", class: "footnote-link", "aria-label": label };
  const link = h("button", { ...properties, "data-cites": cites }, text);
  link.addEventListener("click", () => {
    // An embedded note numbers its footnotes for itself.
    const scopeOf = (/** @type {Element} */ inner) =>
      inner.closest(".note-embed, .note-card, .prose") ?? document.body;
    const candidates = [...scopeOf(link).querySelectorAll(selector)];
    const target = candidates.find((other) => scopeOf(other) === scopeOf(link));
    if (!(target instanceof HTMLElement)) return;
    reveal(target);
    target.focus({ preventScroll: true });
  });
  return link;
}

/**
 * Scrolls to an element, and unfolds the callouts that hide it.
 * @param {Element} target
 */
function reveal(target) {
  for (let outer = target.parentElement; outer; outer = outer.parentElement) {
    if (outer instanceof HTMLDetailsElement) outer.open = true;
  }
  target.scrollIntoView();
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
    const block = article.querySelector(`[data-block="${CSS.escape(heading)}"]`)?.parentElement;
    // An id that stands alone names the list or the table above it.
    target = block?.textContent ? block : block?.previousElementSibling;
  } else if (wanted) {
    const headings = [...article.querySelectorAll("h3")];
    target = headings.find((candidate) => normalized(candidate.textContent) === wanted);
  }
  reveal(target ?? article);
}
