/** Knows whether anything would be lost with this page. The app unloads a closed window if not. */

/** @type {Set<HTMLInputElement | HTMLTextAreaElement>} */
const typedIn = new Set();
/** @type {(() => unknown)[]} */
const checks = [];

// A search is in the URL, and a choice is no text.
const TEXT_FIELDS =
  "textarea, input:not([type=search], [type=checkbox], [type=radio], [type=range])";
const UNDER_WAY = "dialog[open], .toast.working";

/** Starts to note the fields that are typed in. */
export function followTyping() {
  addEventListener(
    "input",
    ({ target }) => {
      for (const field of typedIn) if (!field.isConnected) typedIn.delete(field);
      const isField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
      if (isField && target.matches(TEXT_FIELDS)) typedIn.add(target);
    },
    { capture: true },
  );
}

/**
 * Says that a field shows what is stored. Until then, its text counts as unsaved while it is shown.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
export function markSaved(field) {
  typedIn.delete(field);
}

/**
 * Adds a check for text that a module keeps after its field has left the page.
 * @param {() => unknown} isUnsaved
 */
export function alsoUnsavedIf(isUnsaved) {
  checks.push(isUnsaved);
}

export function hasUnsavedWork() {
  return (
    [...typedIn].some((field) => field.isConnected && field.value.trim()) ||
    checks.some((isUnsaved) => isUnsaved()) ||
    document.querySelector(UNDER_WAY) !== null
  );
}
