/** The text field of a setting. */

/** @import { Row } from "../components/page.js" */
/** @import { SettingValue } from "../lib/operations.js" */

import { h, setAttribute, uniqueId } from "../lib/dom.js";
import { onReturn } from "../lib/outage.js";
import { markSaved } from "../lib/unsaved.js";
import { onEnter } from "./parts.js";
import { follow, saveValue } from "./values.js";

/**
 * Saves at Enter and when it is left, and goes back to the stored value at Esc. It follows changes
 * made elsewhere, but never over text that is not saved.
 */
export class ValueField {
  /** Settles once the last save has. @type {Promise<unknown>} */
  saving = Promise.resolve();
  #stored = "";
  /** Typing the value that is shown counts too, since another may have been stored meanwhile. */
  #isEdited = false;
  /** The text that was last sent, until it is stored or edited. @type {string | null} */
  #sent = null;
  #row;
  #key;

  /** @param {SettingValue} setting @param {Row} row @param {AbortSignal} until */
  constructor(setting, row, until) {
    this.#row = row;
    this.#key = setting.key;
    row.outcome.id ||= uniqueId();
    this.element = h("input", {
      placeholder: "Not set",
      "aria-label": setting.label,
      "aria-describedby": row.outcome.id,
      spellcheck: "false",
      autocapitalize: "off",
      disabled: setting.origin === "environment",
      oninput: () => this.#onEdit(),
      onchange: () => this.#sent === null && this.#submit(),
      onkeydown: (event) => event.key === "Escape" && this.#revert(),
    });
    onEnter(this.element, () => {
      const isOnItsWay = this.#sent !== null && row.element.hasAttribute("aria-busy");
      if (!isOnItsWay) this.#submit();
    });
    follow(setting, ({ value }) => this.#onStored(value), until);
    onReturn(() => this.#sent !== null && this.#submit(), until);
  }

  /**
   * Stores a value that a button has chosen, in place of whatever is typed.
   * @param {string} value
   */
  save(value) {
    const typed = this.element.value;
    this.saving = saveValue(this.#row, this.#key, value).then((worked) => {
      if (this.element.value !== typed) return; // The typing has gone on.
      // What was typed may differ from what is stored, even when that has not changed.
      if (worked) this.#show(this.#stored);
      else if (this.#sent !== null) setAttribute(this.element, "aria-invalid", true);
    });
    return this.saving;
  }

  #submit() {
    if (!this.#isEdited) return;
    this.#sent = this.element.value;
    this.save(this.element.value.trim());
  }

  #onEdit(isEdited = true) {
    this.#isEdited = isEdited;
    this.#sent = null;
    this.element.removeAttribute("aria-invalid");
  }

  #revert() {
    this.#row.outcome.querySelector(".problem")?.remove();
    this.#show(this.#stored);
  }

  /** @param {string} value */
  #onStored(value) {
    if (!this.#isEdited && value !== this.#stored) this.#show(value);
    this.#stored = value;
  }

  /** @param {string} value */
  #show(value) {
    this.element.value = value;
    this.#onEdit(false);
    markSaved(this.element);
  }
}
