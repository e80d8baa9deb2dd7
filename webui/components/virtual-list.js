import { h } from "../lib/dom.js";

// Rows this far outside the viewport are drawn too, so that scrolling shows no gap.
const OVERSCAN_PIXELS = 300;

/**
 * Keeps only the rows near the viewport in the document. Heights are given and not measured, so
 * that laying out 100,000 items is one pass of additions.
 * @template Item
 */
export class VirtualList {
  /** @type {Item[]} */
  items = [];
  /** @type {Map<Item, HTMLElement>} */
  #rows = new Map();
  /** Where each item starts, and last, where the list ends. */
  #tops = [0];
  canvas = h("div", { class: "virtual" });
  #scroller;
  #renderer;

  /**
   * @param {HTMLElement} scroller Positioned. What it holds already stays on top as a header.
   * @param {object} renderer
   * @param {(item: Item) => number} renderer.heightOf
   * @param {(item: Item) => HTMLElement} renderer.build
   * @param {(row: HTMLElement, item: Item, index: number) => void} renderer.mark Runs on each draw.
   * @param {AbortSignal} until
   */
  constructor(scroller, renderer, until) {
    this.#scroller = scroller;
    this.#renderer = renderer;
    scroller.append(this.canvas);
    scroller.addEventListener("scroll", () => this.draw(), { passive: true });
    const sizes = new ResizeObserver(() => this.draw());
    sizes.observe(scroller);
    until.addEventListener("abort", () => sizes.disconnect());
  }

  /**
   * Replaces the items and lays them out.
   * @param {Item[]} items
   */
  show(items) {
    this.items = items;
    let end = 0;
    this.#tops = [0];
    for (const item of items) {
      end += this.#renderer.heightOf(item);
      this.#tops.push(end);
    }
    this.canvas.style.height = `${end}px`;
    this.draw();
  }

  /** Builds the rows anew, for when `build` would now return something else for the same items. */
  rebuild() {
    this.#rows.clear();
    this.canvas.replaceChildren();
    this.draw();
  }

  /** Adds the rows that have come near the viewport, and removes those that have left it. */
  draw() {
    const { scrollTop, clientHeight } = this.#scroller;
    const first = this.indexAt(scrollTop - OVERSCAN_PIXELS);
    const last = this.indexAt(scrollTop + clientHeight + OVERSCAN_PIXELS);
    const wanted = new Set(this.items.slice(first, last + 1));
    for (const [item, row] of this.#rows) {
      if (wanted.has(item)) continue;
      row.remove();
      this.#rows.delete(item);
    }
    // The document's order is kept, since screen readers follow it.
    let next = this.canvas.firstChild;
    for (const [offset, item] of [...wanted].entries()) {
      const row = this.#rows.get(item) ?? this.#renderer.build(item);
      this.#rows.set(item, row);
      if (row === next) next = row.nextSibling;
      else this.canvas.insertBefore(row, next);
      row.style.top = `${this.#tops[first + offset]}px`;
      row.style.setProperty("--height", `${this.#renderer.heightOf(item)}px`);
      this.#renderer.mark(row, item, first + offset);
    }
  }

  /**
   * Returns the index of the item at a distance from the list's top, or of the nearest one.
   * @param {number} pixels
   */
  indexAt(pixels) {
    let low = 0;
    let high = this.items.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#tops[middle] <= pixels) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * Returns the distance from the list's top to an item, or for the length, to the list's end.
   * @param {number} index
   */
  topOf(index) {
    return this.#tops[index];
  }

  /**
   * Returns the item whose row contains a node.
   * @param {Node} node
   */
  itemContaining(node) {
    return [...this.#rows].find(([, row]) => row.contains(node))?.[0];
  }

  /**
   * Scrolls just far enough for an item to be in view.
   * @param {number} index
   */
  reveal(index) {
    const { scrollTop, clientHeight } = this.#scroller;
    const minScrollTop = this.#tops[index + 1] + this.canvas.offsetTop - clientHeight;
    this.#scroller.scrollTop = Math.min(Math.max(scrollTop, minScrollTop), this.#tops[index]);
    this.draw();
  }
}
