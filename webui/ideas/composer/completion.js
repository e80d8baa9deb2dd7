/** Completes `#tags` and `@projects` at the caret. */

/** @import { Reply } from "../../lib/api-types.js" */
/** @import { ProjectSuggestion } from "../../lib/operations.js" */
/** @import { Option } from "../../components/option-list.js" */

import { OptionList } from "../../components/option-list.js";

/** @typedef {Omit<Reply<"suggestions">, "message">} Suggestions */

// A mark counts only at the start of a word, as on the server: not in C# or an e-mail address.
const WORD_AT_CARET = /(?:^|[\s，。、])(?:[#＃]([\p{L}\p{M}\p{N}_\u200c/-]*)|[@＠](\S*))$/u;
// A line that starts an item of a list, which becomes an idea of its own.
const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s/;
// Only this much text before the caret is searched, however long the idea is.
const MAX_WORD_CHARACTERS = 200;
const MAX_OPTIONS = 30;

/** @param {string} text */
const normalized = (text) => text.normalize("NFC").toLowerCase();

export class Completion {
  /** @type {Suggestions} */
  suggestions = { tags: [], projects: [], names: {}, chat_project: null };
  #area;
  #onProject;
  /** Where the word starts whose list was closed with Esc, or -1. */
  #dismissedAt = -1;
  /** @type {Option | undefined} The project whose whole name has been typed. */
  #exactProject;

  /** @param {HTMLTextAreaElement} area @param {(project: ProjectSuggestion) => void} onProject */
  constructor(area, onProject) {
    this.#area = area;
    this.#onProject = onProject;
    this.list = new OptionList(area, "Completions");
  }

  get isOpen() {
    return this.list.options.length > 0;
  }

  /** Shows the completions of the word at the caret. */
  update() {
    const word = this.#word();
    this.#exactProject = undefined;
    if (word?.start !== this.#dismissedAt) this.#dismissedAt = -1;
    if (!word || word.start === this.#dismissedAt) this.list.show([]);
    // No tag is highlighted, since Enter would turn a new #art into the older #artwork.
    else if (word.isTag) this.list.show(this.#tags(word.typed), -1);
    else {
      const options = this.#projects(word.typed);
      const exact = options.find((option) => normalized(option.label) === word.typed);
      // The server reads a whole name in a list, so Enter is free to save.
      if (exact && this.#isInList()) return this.list.show([]);
      this.#exactProject = exact;
      this.list.show(options, exact ? options.indexOf(exact) : 0);
    }
  }

  /**
   * Acts on a key that is meant for the list. Returns whether it was.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    if (!this.isOpen || event.shiftKey) return false;
    if (this.list.steer(event)) return true;
    const { highlighted, options } = this.list;
    const chosen = { Tab: highlighted ?? options[0], Enter: highlighted, " ": this.#exactProject }[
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

  /**
   * Returns the tag or project that is being typed, or null unless the caret is at the end of one.
   */
  #word() {
    const { value, selectionStart, selectionEnd: end } = this.#area;
    const match = WORD_AT_CARET.exec(value.slice(Math.max(0, end - MAX_WORD_CHARACTERS), end));
    if (!match || selectionStart !== end || /^[\p{L}\p{N}]/u.test(value.slice(end))) return null;
    const typed = match[1] ?? match[2];
    return {
      isTag: match[1] !== undefined,
      typed: normalized(typed),
      start: end - typed.length - 1,
    };
  }

  /** Returns whether the caret is in a bullet, whose project is not that of the other bullets. */
  #isInList() {
    const { value, selectionEnd } = this.#area;
    return BULLET.test(value.slice(value.lastIndexOf("\n", selectionEnd - 1) + 1, selectionEnd));
  }

  /**
   * Returns the tags that start as typed, and then those with a later part that does.
   * @param {string} typed
   * @returns {Option[]}
   */
  #tags(typed) {
    const starts = (/** @type {{name: string}} */ tag) => tag.name.startsWith(typed);
    return this.suggestions.tags
      .filter((tag) => starts(tag) || tag.name.includes(`/${typed}`))
      .sort((a, b) => Number(starts(b)) - Number(starts(a)))
      .slice(0, MAX_OPTIONS)
      .map((tag) => ({
        label: tag.name,
        icon: "tag",
        detail: String(tag.ideas),
        choose: () => this.#replaceWord(`#${tag.name} `),
      }));
  }

  /**
   * Returns the projects with a name or a part of it that starts as typed, the last chat's first.
   * @param {string} typed
   * @returns {Option[]}
   */
  #projects(typed) {
    const { projects, chat_project: chatProject } = this.suggestions;
    /** @param {string} name */
    const fits = (name) => [name, ...name.split(/[-_./ ]/)].some((part) => part.startsWith(typed));
    return projects
      .filter((project) => fits(normalized(project.name)))
      .sort((a, b) => Number(b.folder === chatProject) - Number(a.folder === chatProject))
      .slice(0, MAX_OPTIONS)
      .map((project) => ({
        label: project.name,
        icon: "folder",
        detail: project.folder === chatProject ? "last chat" : String(project.ideas || ""),
        choose: () => {
          // The server ends a name at a space.
          if (this.#isInList() && !/\s/.test(project.name)) {
            return this.#replaceWord(`@${project.name} `);
          }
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
