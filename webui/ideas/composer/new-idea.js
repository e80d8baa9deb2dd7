/** The dashboard's New idea dialog. */

import { openDialog } from "../../components/dialog.js";
import { route } from "../../lib/route.js";
import { offerUndo } from "../actions.js";
import { refresh } from "../archive.js";
import { Composer } from "./composer.js";

/** @type {HTMLDialogElement | undefined} */
let dialog;
/** @type {Composer | undefined} */
let composer;

/**
 * Opens the dialog. It has one composer for the life of the page.
 * @param {unknown} [text] To start with. As a listener, it is given an event instead.
 */
export function newIdea(text) {
  composer ??= new Composer({
    source: "web",
    onSaved({ action, message }) {
      offerUndo(action, message);
      refresh();
    },
    onClose: () => dialog?.close(),
  });
  if (!dialog?.open) dialog = openDialog("New idea", "new-idea", composer.element);
  composer.activate(route.value.options.project);
  if (typeof text === "string" && text) composer.append(text);
}
