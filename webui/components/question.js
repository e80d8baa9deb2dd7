/** Asks before a change whose cost the user may not see, or that cannot be undone. */

import { h } from "../lib/dom.js";
import { button } from "./controls.js";
import { openDialog } from "./dialog.js";

/**
 * Resolves to whether the user agrees. Cancel has the focus, so a stray Enter changes nothing.
 * @param {string} question
 * @param {string} consequence
 * @param {{label: string, kind: "primary" | "danger"}} agreement Its button.
 * @returns {Promise<boolean>}
 */
export function agreesTo(question, consequence, { label, kind }) {
  const dialog = openDialog(
    question,
    "question",
    h(
      "div",
      { class: "dialog-body" },
      h("h2", {}, question),
      h("p", { class: "muted", dir: "auto" }, consequence),
      h(
        "div",
        { class: "row" },
        button("Cancel", () => dialog.close()),
        button(label, () => dialog.close("agreed"), { class: kind }),
      ),
    ),
  );
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "agreed")),
  );
}
