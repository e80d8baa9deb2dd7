/** The keys that work anywhere, except where they are typing. */

import { enterCards } from "../ideas/card-list.js";
import { cursor, select, selection } from "../ideas/selection.js";
import { chordOf, isComposing } from "../lib/keys.js";
import { go, route } from "../lib/route.js";
import { APP_COMMANDS, availableCommands } from "./commands.js";
import { showKeys } from "./key-help.js";
import { openPalette } from "./palette.js";

const SEQUENCE_MILLISECONDS = 1500;
const INTO_CARDS = ["arrowdown", "arrowup", "arrowleft", "arrowright", "j", "k", "h", "l"];
const SEQUENCES = APP_COMMANDS.flatMap(({ chords }) => chords).filter((each) => each.includes(" "));

let begun = { chord: "", at: 0 };

/** @param {KeyboardEvent} event */
export function onShortcut(event) {
  if (event.defaultPrevented || isComposing(event) || document.querySelector("dialog[open]"))
    return;
  const run = meaningOf(event);
  if (!run) return;
  event.preventDefault();
  run();
}

/** @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
function meaningOf(event) {
  const chord = chordOf(event);
  // A dialog that has just closed keeps the focus until the next frame.
  const focused = event.target instanceof Element ? event.target : document.body;
  const target = focused.closest("dialog") ? document.body : focused;
  if (chord === "mod+k") return openPalette;
  if (chord === "escape") return stepBack;
  if (target.matches("input, textarea") || (target.matches("select") && chord !== "mod+z")) return;
  if (chord === "?") return showKeys;
  const isContinued = begun.chord && event.timeStamp - begun.at < SEQUENCE_MILLISECONDS;
  if (!isContinued && INTO_CARDS.includes(chord) && !target.closest(".ticket, .card-list")) {
    return document.querySelector(".card-list") ? enterCards : undefined;
  }
  const keys = isContinued ? `${begun.chord} ${chord}` : chord;
  const begins = SEQUENCES.some((sequence) => sequence.startsWith(`${keys} `));
  begun = { chord: begins ? keys : "", at: event.timeStamp };
  const command = availableCommands().find(({ chords }) => chords.includes(keys));
  // A held key would work through a whole lane.
  return command?.subject && event.repeat ? undefined : command?.run;
}

function stepBack() {
  if (route.value.idea) go({ idea: null });
  else if (selection.value.size) select([]);
  else cursor.set(null);
}
