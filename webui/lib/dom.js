/** Builds elements. Strings only ever become text nodes, so no stored text can become markup. */

import { asOfNow, onReturn, tellsOfOutage } from "./outage.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => unknown)} Property */

/**
 * Creates an element. Children that are false, null or undefined are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Property>} [properties] Attributes, and listeners such as `onclick`.
 * @param {...(Child | Child[])} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else setAttribute(element, name, value);
  }
  fill(element, ...children);
  return element;
}

/**
 * Sets an attribute, or removes it for null. A boolean toggles it, except that ARIA spells it out.
 * @param {Element} element
 * @param {string} name
 * @param {string | number | boolean | null | undefined} value
 */
export function setAttribute(element, name, value) {
  if (value == null) element.removeAttribute(name);
  else if (typeof value !== "boolean" || name.startsWith("aria-")) {
    element.setAttribute(name, String(value));
  } else element.toggleAttribute(name, value);
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().flatMap((child) => child || []));
}

/**
 * Refills an element unless it would look the same, and hands the focus to the new control with
 * the same `data-key`. Live updates thus take neither a click nor the keyboard away.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function redraw(element, ...children) {
  const next = element.cloneNode();
  if (!(next instanceof Element)) return;
  fill(next, ...children);
  if (next.isEqualNode(element)) return;
  const focused = document.activeElement;
  const key = element.contains(focused) && focused?.getAttribute("data-key");
  element.replaceChildren(...next.childNodes);
  const replacement = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (replacement instanceof HTMLElement) replacement.focus({ preventScroll: true });
}

/**
 * Splits a message into text and `<code>` elements, one for each `backticked` part. One that
 * says that the server does not answer corrects itself once it does.
 * @param {string} message
 * @returns {(HTMLElement | string)[]}
 */
export function withCode(message) {
  return tellsOfOutage(message) ? [outageMessage(message)] : splitAtCode(message);
}

/** @param {string} message */
function outageMessage(message) {
  const current = asOfNow(message);
  const properties = current === message ? { "data-outage": message } : { class: "outage-over" };
  return h("span", properties, splitAtCode(current));
}

onReturn(() => {
  for (const element of document.querySelectorAll("[data-outage]")) {
    element.replaceWith(outageMessage(element.getAttribute("data-outage") ?? ""));
  }
});

/** @param {string} message */
function splitAtCode(message) {
  return message.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

let idCount = 0;

/** Returns an element id that this page has not used yet. */
export function uniqueId() {
  idCount += 1;
  return `ui-${idCount}`;
}

/**
 * Sets styles from script, since the content security policy forbids a style attribute.
 * @template {HTMLElement | SVGElement} Styled
 * @param {Styled} element
 * @param {Record<string, string | number>} styles
 */
export function styled(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, `${value}`);
  return element;
}
