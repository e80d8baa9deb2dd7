/** @import { Option } from "./option-list.js" */

import { h } from "../lib/dom.js";
import { isComposing } from "../lib/keys.js";
import { coalesced } from "../lib/tasks.js";
import { openDialog } from "./dialog.js";
import { icon } from "./icons.js";
import { OptionList } from "./option-list.js";

// Bounds the rows drawn at each key press. Typing more reaches the rest.
const MAX_OPTIONS = 50;

/**
 * Opens a dialog in which typing narrows a list down, and Enter chooses.
 * @param {string} label
 * @param {(typed: string) => Option[]} optionsFor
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
  const dialog = openDialog(label, "picker", top, list.element, nothing);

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
    if (more.length) show([...optionsFor(query), ...more], list.at);
    if (!remark) return;
    nothing.textContent = remark;
    nothing.hidden = false;
  });

  function update() {
    show(optionsFor(typed()), 0);
    addMore();
  }

  /** @param {Option[]} options @param {number} at */
  function show(options, at) {
    list.show(
      options.slice(0, MAX_OPTIONS).map((option) => ({
        ...option,
        choose() {
          dialog.close();
          option.choose();
        },
      })),
      at,
    );
    nothing.textContent = whenEmpty;
    nothing.hidden = options.length > 0;
    field.setAttribute("aria-expanded", String(options.length > 0));
  }

  field.addEventListener("input", update);
  field.addEventListener("keydown", (event) => {
    if (isComposing(event) || list.steer(event) || event.key !== "Enter") return;
    event.preventDefault();
    list.highlighted?.choose();
  });
  update();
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
