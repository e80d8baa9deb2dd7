/** The keys that work anywhere, except where they are typing. */

import { toast } from "../components/toast.js";
import { enterCards, revealCursor } from "../ideas/card-list.js";
import { cursor, select, selection } from "../ideas/selection.js";
import { chordOf, isComposing } from "../lib/keys.js";
import { go, route } from "../lib/route.js";
import { APP_COMMANDS, availableCommands } from "./commands.js";
import { showKeys } from "./key-help.js";
import { openPalette } from "./palette.js";

// How long the second key of a sequence such as `g b` may take.
const SEQUENCE_MILLISECONDS = 1500;
// Pressed outside the cards, these move the focus to them.
const INTO_CARDS = ["arrowdown", "arrowup", "arrowleft", "arrowright", "j", "k", "h", "l"];
const SEQUENCES = APP_COMMANDS.flatMap(({ chords }) => chords).filter((chord) =>
  chord.includes(" "),
);

let pendingSequence = { chord: "", at: 0 };

/**
 * Runs what a key press stands for, unless a control or a dialog has taken it.
 * @param {KeyboardEvent} event
 */
export function onShortcut(event) {
  if (event.defaultPrevented || isComposing(event) || document.querySelector("dialog[open]"))
    return;
  const run = actionFor(event);
  if (!run) return;
  event.preventDefault();
  run();
}

/**
 * Returns the action for a key press, if it has one, and tracks two-key sequences.
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
function actionFor(event) {
  const chord = chordOf(event);
  // A dialog that has just closed keeps the focus until the next frame.
  const focused = event.target instanceof Element ? event.target : document.body;
  const target = focused.closest("dialog") ? document.body : focused;
  if (chord === "mod+k") return openPalette;
  if (chord === "escape") return event.repeat ? undefined : stepBack;
  if (target.matches("input, textarea") || (target.matches("select") && chord !== "mod+z")) return;
  if (chord === "?") return showKeys;
  const isContinued =
    pendingSequence.chord && event.timeStamp - pendingSequence.at < SEQUENCE_MILLISECONDS;
  const isBesideCards =
    document.querySelector(".card-list") && !target.closest(".ticket, .card-list");
  if (!isContinued && INTO_CARDS.includes(chord) && isBesideCards) return enterCards;
  const keys = isContinued ? `${pendingSequence.chord} ${chord}` : chord;
  const begins = SEQUENCES.some((sequence) => sequence.startsWith(`${keys} `));
  pendingSequence = { chord: begins ? keys : "", at: event.timeStamp };
  const command = availableCommands().find(({ chords }) => chords.includes(keys));
  if (!command || command.takesKey?.() === false) return;
  if (command.repeats) return command.run;
  // A held key would work through a whole lane, all builds, or all that can be undone. It is
  // taken all the same, or the browser's own Ctrl+Z would go back to the last text field.
  if (event.repeat) return () => {};
  const isAtCursor = command.subject && !route.value.idea && !selection.value.size;
  if (isAtCursor && revealCursor()) {
    return () => toast(`${command.subject} was out of sight, so nothing was done. Here it is.`);
  }
  return command.run;
}

/** Closes the ticket, or else clears the selection, or else the cursor. */
function stepBack() {
  if (route.value.idea) go({ idea: null });
  else if (selection.value.size) select([]);
  else cursor.set(null);
}
