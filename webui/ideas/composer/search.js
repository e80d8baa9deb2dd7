/** The composer's search mode: a line that starts with ? is a query and not an idea. */

import { OptionList } from "../../components/option-list.js";
import { IS_REMOTE } from "../../lib/api.js";
import { coalesced } from "../../lib/tasks.js";
import { searchEverything } from "../../recall/search.js";

/** Shows the matches of a query below the text area, and opens the chosen one. */
export class SearchMode {
  #area;
  #open;
  #onEmpty;

  /** @param {HTMLTextAreaElement} area @param {(view: string) => unknown} open @param {() => void} onEmpty */
  constructor(area, open, onEmpty) {
    this.#area = area;
    this.#open = open;
    this.#onEmpty = onEmpty;
    this.list = new OptionList(area, "Matches");
  }

  get isOn() {
    return !IS_REMOTE && /^\?[^\n]*$/.test(this.#area.value);
  }

  update = coalesced(async () => {
    const query = this.isOn ? this.#area.value.slice(1).trim() : "";
    const matches = await searchEverything(query, this.#open);
    if (matches.length || this.list.options.length) this.list.show(this.isOn ? matches : []);
    if (query && !matches.length) this.#onEmpty();
  });

  /**
   * Acts on a key that is meant for the list. Returns whether it was.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    if (!this.isOn) return false;
    if (event.key !== "Enter") return this.list.steer(event);
    event.preventDefault();
    this.list.highlighted?.choose();
    return true;
  }
}
