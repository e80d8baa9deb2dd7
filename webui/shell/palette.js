/** @import { Option } from "../components/option-list.js" */

import { matching } from "../components/picker.js";
import { pickIdea } from "../ideas/idea-picker.js";
import { openTicket } from "../ideas/ticket/panel.js";
import { keycaps } from "../lib/keys.js";
import { searchEverything } from "../recall/search.js";
import { availableCommands } from "./commands.js";
import { showKeys } from "./key-help.js";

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
    above: (typed) => (/^#?\d+$/.test(typed) ? [] : matching(commands, typed)),
    async below(typed) {
      const query = /^#?\d+$/.test(typed) ? "" : typed;
      const found = await searchEverything(query, (view) => location.assign(`#/${view}`));
      return found.filter(({ kind }) => kind !== "idea");
    },
  });
}
