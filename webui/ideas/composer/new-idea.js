/** The dashboard's New idea dialog. */

/** @import { Addition } from "./composer.js" */

import { openDialog } from "../../components/dialog.js";
import { toast } from "../../components/toast.js";
import { route } from "../../lib/route.js";
import { offerUndo } from "../actions.js";
import { refresh } from "../archive.js";
import { Composer } from "./composer.js";

/** @type {HTMLDialogElement | undefined} */
let dialog;
/** @type {Composer | undefined} */
let composer;

/** Opens the dialog. It has one composer for the life of the page. */
export function newIdea() {
  composer ??= new Composer({
    source: "web",
    onSaved({ action, message, hasWarnings }) {
      if (action) offerUndo(action, message, { stays: hasWarnings });
      else toast(message);
      refresh();
    },
    onClose: () => dialog?.close(),
    onLateFailure(message) {
      if (dialog?.open) return;
      const button = { label: "Open", run: newIdea };
      toast(`Your idea is not saved, and waits as a draft. ${message}`, { isError: true, button });
    },
  });
  if (!dialog?.open) dialog = openDialog("New idea", "new-idea", composer.element);
  composer.activate(route.value.options.project);
}

/**
 * Opens the dialog, and adds something to its draft.
 * @param {Addition} addition
 */
export function newIdeaWith(addition) {
  newIdea();
  return composer?.append(addition);
}
