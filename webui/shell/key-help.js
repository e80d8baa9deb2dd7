/** The dialog that lists the keyboard shortcuts. */

import { BUILD_KEYS } from "../builds/commands.js";
import { HAS_BUILDS } from "../builds/state.js";
import { iconButton } from "../components/controls.js";
import { openDialog } from "../components/dialog.js";
import { IDEA_COMMANDS } from "../ideas/commands.js";
import { h } from "../lib/dom.js";
import { keycaps } from "../lib/keys.js";
import { route } from "../lib/route.js";
import { APP_COMMANDS } from "./commands.js";

const ANYWHERE = [
  { label: "Command palette", chords: ["mod+k"] },
  { label: "These keys", chords: ["?"] },
];

const AMONG_CARDS = [
  { label: "Previous or next", chords: ["arrowup arrowdown"] },
  { label: "Lane to the side", chords: ["arrowleft arrowright"] },
  { label: "The same, as in Vim", chords: ["h j k l"] },
  { label: "First or last", chords: ["home end"] },
  { label: "Open the ticket", chords: ["enter"] },
  { label: "Select", chords: ["x"] },
  { label: "Select a range", chords: ["shift+arrowup arrowdown"] },
  { label: "Select all", chords: ["mod+a"] },
  { label: "Carry to the side", chords: ["shift+arrowleft arrowright"] },
  { label: "Close or deselect", chords: ["escape"] },
];

/**
 * Lists the commands that have a key, or returns false if none has.
 * @param {string} title
 * @param {{label: string, chords: string[]}[]} commands
 */
function group(title, commands, kind = "") {
  const rows = commands
    .filter(({ chords }) => chords.length)
    .map(({ label, chords }) => h("li", {}, label, keycaps(chords[0])));
  return rows.length > 0 && h("section", { class: kind }, h("h3", {}, title), h("ul", {}, rows));
}

export function showKeys() {
  const title = "Keyboard shortcuts";
  const groups = [
    group("Anywhere", [...ANYWHERE, ...APP_COMMANDS], "long"),
    group("Among cards", AMONG_CARDS),
    group("With ideas", IDEA_COMMANDS),
  ];
  // On their own page the keys for builds come first, and elsewhere last.
  const place = route.value.view === "builds" ? 0 : groups.length;
  if (HAS_BUILDS) groups.splice(place, 0, group("On the Builds page", BUILD_KEYS));
  const dialog = openDialog(
    title,
    "key-help",
    h(
      "div",
      { class: "toolbar" },
      h("h2", {}, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div", { class: "key-groups", tabindex: 0 }, groups),
  );
}
