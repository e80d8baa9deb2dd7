/** Completes `#tags` and `@projects` at the caret. */

/** @import { Project, Suggestions } from "../../lib/records.js" */
/** @import { Option } from "../../components/option-list.js" */

import { OptionList } from "../../components/option-list.js";

// A mark counts only at the start of a word, as on the server: not in C# or an e-mail address.
const WORD_AT_CARET = /(?:^|[\s，。、])(?:[#＃]([\p{L}\p{M}\p{N}_\u200c-]*)|[@＠](\S*))$/u;
const LONGEST_WORD = 200;
const MOST_OPTIONS = 30;

/** @param {string} text */
const folded = (text) => text.normalize("NFC").toLowerCase();

export class Completion {
  /** @type {Suggestions} */
  suggestions = { tags: [], projects: [], names: {}, chat_project: null };
  #area;
  #onProject;
  #dismissedAt = -1;
  /** @type {Option | undefined} The project whose whole name has been typed. */
  #spelledOut;

  /** @param {HTMLTextAreaElement} area @param {(project: Project) => void} onProject */
  constructor(area, onProject) {
    this.#area = area;
    this.#onProject = onProject;
    this.list = new OptionList(area, "Completions");
  }

  get isOpen() {
    return this.list.options.length > 0;
  }

  update() {
    const word = this.#word();
    this.#spelledOut = undefined;
    if (word?.start !== this.#dismissedAt) this.#dismissedAt = -1;
    if (!word || word.start === this.#dismissedAt) this.list.show([]);
    // No tag is highlighted, since Enter would turn a new #art into the older #artwork.
    else if (word.isTag) this.list.show(this.#tags(word.typed), -1);
    else {
      const options = this.#projects(word.typed);
      this.#spelledOut = options.find((option) => folded(option.label) === word.typed);
      this.list.show(options, this.#spelledOut ? options.indexOf(this.#spelledOut) : 0);
    }
  }

  /** Whether the key was meant for the list. @param {KeyboardEvent} event */
  takes(event) {
    if (!this.isOpen || event.shiftKey) return false;
    if (this.list.steer(event)) return true;
    const { highlighted, options } = this.list;
    const chosen = { Tab: highlighted ?? options[0], Enter: highlighted, " ": this.#spelledOut }[
      event.key
    ];
    if (chosen) chosen.choose();
    else if (event.key === "Escape") {
      this.#dismissedAt = this.#word()?.start ?? -1;
      this.update();
    } else return false;
    event.preventDefault();
    return true;
  }

  #word() {
    const { value, selectionStart, selectionEnd: end } = this.#area;
    const match = WORD_AT_CARET.exec(value.slice(Math.max(0, end - LONGEST_WORD), end));
    if (!match || selectionStart !== end || /^[\p{L}\p{N}]/u.test(value.slice(end))) return null;
    const typed = match[1] ?? match[2];
    return { isTag: match[1] !== undefined, typed: folded(typed), start: end - typed.length - 1 };
  }

  /** @param {string} typed @returns {Option[]} */
  #tags(typed) {
    return this.suggestions.tags
      .filter((tag) => tag.name.startsWith(typed))
      .slice(0, MOST_OPTIONS)
      .map((tag) => ({
        label: tag.name,
        icon: "tag",
        detail: String(tag.ideas),
        choose: () => this.#replaceWord(`#${tag.name} `),
      }));
  }

  /** @param {string} typed @returns {Option[]} */
  #projects(typed) {
    const { projects, chat_project: ofChat } = this.suggestions;
    /** @param {string} name */
    const fits = (name) => [name, ...name.split(/[-_./ ]/)].some((part) => part.startsWith(typed));
    return projects
      .filter((project) => fits(folded(project.name)))
      .sort((a, b) => Number(b.folder === ofChat) - Number(a.folder === ofChat))
      .slice(0, MOST_OPTIONS)
      .map((project) => ({
        label: project.name,
        icon: "folder",
        detail: project.folder === ofChat ? "last chat" : String(project.ideas),
        choose: () => {
          this.#onProject(project);
          this.#replaceWord("");
        },
      }));
  }

  /** @param {string} text */
  #replaceWord(text) {
    const word = this.#word();
    if (!word) return;
    this.#area.setRangeText(text, word.start, this.#area.selectionEnd, "end");
    this.#area.dispatchEvent(new Event("input"));
  }
}
