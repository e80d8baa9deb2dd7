/** @import { Option } from "../components/option-list.js" */

import { matching } from "../components/picker.js";
import { pickIdea } from "../ideas/idea-picker.js";
import { openTicket } from "../ideas/ticket/panel.js";
import { keycaps } from "../lib/keys.js";
import { searchEverything } from "../recall/search.js";
import { availableCommands } from "./commands.js";
import { showKeys } from "./key-help.js";

// Matches an idea's number, as in `12` or `#12`.
const IDEA_NUMBER = /^#?\d+$/;

/** Opens the command palette, which also searches ideas, notes and memories. */
export function openPalette() {
  /** @type {Option[]} */
  const commands = availableCommands().map(({ label, subject, icon, chords, run }) => ({
    label: subject ? `${subject}: ${label}` : label,
    icon,
    detail: chords[0] && keycaps(chords[0]),
    choose: run,
  }));
  commands.push({
    label: "Keyboard shortcuts",
    icon: "keyboard",
    detail: keycaps("?"),
    choose: showKeys,
  });
  pickIdea("Run a command or search", (card) => openTicket(card.id), {
    above: (typed) => (IDEA_NUMBER.test(typed) ? [] : matching(commands, typed)),
    async below(typed) {
      const query = IDEA_NUMBER.test(typed) ? "" : typed;
      const matches = await searchEverything(query, (view) => location.assign(`#/${view}`));
      // The picker lists the ideas itself.
      return matches.filter(({ kind }) => kind !== "idea");
    },
  });
}
