/** @import { Option } from "./option-list.js" */

import { asApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { isComposing } from "../lib/keys.js";
import { coalesced } from "../lib/tasks.js";
import { notice } from "./controls.js";
import { openDialog } from "./dialog.js";
import { icon } from "./icons.js";
import { OptionList } from "./option-list.js";

// Bounds the rows drawn at each key press. A last row offers the rest.
const OPTIONS_AT_ONCE = 50;

/** @typedef {(error: unknown) => void} Refuse Opens the dialog again as typed, with an error. */

/**
 * Opens a dialog in which typing narrows a list down, and Enter chooses.
 * @param {string} label
 * @param {(typed: string, refuse: Refuse) => Option[]} optionsFor
 * @param {string} [whenEmpty]
 * @param {(typed: string, say: (remark: string) => void) => Promise<Option[]>} [moreFor] These are
 *   added below as they arrive. `say` puts a remark under them.
 */
export function pick(
  label,
  optionsFor,
  whenEmpty = "Nothing matches. Try fewer letters.",
  moreFor,
) {
  const field = h("input", {
    role: "combobox",
    "aria-label": label,
    placeholder: `${label}…`,
    autocomplete: "off",
    spellcheck: "false",
  });
  const list = new OptionList(field, label);
  const nothing = h("p", { class: "muted" }, whenEmpty);
  const top = h("div", { class: "picker-field" }, icon("search"), field);
  const problem = h("div", { class: "picker-problem", role: "alert" });
  const open = () => openDialog(label, "picker", top, problem, list.element, nothing);
  let dialog = open();
  let limit = OPTIONS_AT_ONCE;

  /** @type {Refuse} */
  function refuse(error) {
    dialog = open();
    fill(problem, notice("problem", asApiError(error).message));
  }

  const typed = () => field.value.trim();
  const addMore = coalesced(async () => {
    const query = typed();
    if (!query) return;
    let remark = "";
    const more =
      (await moreFor?.(query, (words) => {
        remark = words;
      })) ?? [];
    // The user may have typed on while these were fetched.
    if (query !== typed()) return;
    if (more.length) show([...optionsFor(query, refuse), ...more], list.at);
    if (!remark) return;
    nothing.textContent = remark;
    nothing.hidden = false;
  });

  function update(at = 0) {
    fill(problem);
    show(optionsFor(typed(), refuse), at);
    addMore();
  }

  /** @param {Option[]} options @param {number} at */
  function show(options, at) {
    const rows = options.slice(0, limit);
    if (options.length > limit) {
      rows.push(moreOption(limit, options.length, () => (limit *= 2)));
    }
    list.show(
      rows.map((option, index) => ({
        ...option,
        choose() {
          if (!option.extendsList) dialog.close();
          option.choose();
          if (option.extendsList) update(index);
        },
      })),
      at,
    );
    nothing.textContent = whenEmpty;
    nothing.hidden = options.length > 0;
    field.setAttribute("aria-expanded", String(options.length > 0));
  }

  field.addEventListener("input", () => update());
  field.addEventListener("keydown", (event) => {
    if (isComposing(event) || list.steer(event) || event.key !== "Enter") return;
    event.preventDefault();
    list.highlighted?.choose();
  });
  update();
}

/**
 * Builds the row at the end of some options that go on.
 * @param {number} shown
 * @param {number} total
 * @param {() => unknown} extend
 * @returns {Option}
 */
export function moreOption(shown, total, extend) {
  const label = `Show more (${number(shown)} of ${number(total)})`;
  return { label, icon: "down", extendsList: true, choose: extend };
}

/**
 * Returns the options that contain every typed word, with an exact match first.
 * @param {Option[]} options
 * @param {string} typed
 */
export function matching(options, typed) {
  const wanted = typed.toLowerCase();
  const words = wanted.split(/\s+/);
  /** @param {Option} option */
  const isExact = (option) => Number(option.label.toLowerCase() === wanted);
  return options
    .filter((option) => words.every((word) => option.label.toLowerCase().includes(word)))
    .sort((a, b) => isExact(b) - isExact(a));
}
