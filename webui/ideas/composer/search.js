/** A text that starts with ? is a search, and no idea. */

import { OptionList } from "../../components/option-list.js";
import { IS_REMOTE } from "../../lib/api.js";
import { coalesced } from "../../lib/tasks.js";
import { searchEverything } from "../../recall/search.js";

export class Searching {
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
    const found = await searchEverything(query, this.#open);
    if (found.length || this.list.options.length) this.list.show(this.isOn ? found : []);
    if (query && !found.length) this.#onEmpty();
  });

  /** Whether the key was for the list. @param {KeyboardEvent} event */
  takes(event) {
    if (!this.isOn || event.key !== "Enter") return this.isOn && this.list.steer(event);
    event.preventDefault();
    this.list.highlighted?.choose();
    return true;
  }
}
