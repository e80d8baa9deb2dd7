/** The side panel, which shows the ticket that the URL names. */

import { openBuilds } from "../../builds/state.js";
import { toast } from "../../components/toast.js";
import { today } from "../../lib/days.js";
import { fill, h } from "../../lib/dom.js";
import { go, route } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { alsoUnsavedIf } from "../../lib/unsaved.js";
import { offered } from "../../models/actions.js";
import { pollError } from "../archive.js";
import { shown } from "../shown.js";
import { Ticket } from "./ticket.js";

const panel = h("aside", { class: "ticket", tabindex: -1, "aria-label": "Ticket", hidden: true });
/** @type {Ticket | null} */
let open = null;
/** @type {Map<number, Ticket>} Closed tickets whose edits the archive does not have yet. */
const unsaved = new Map();
alsoUnsavedIf(() => [open, ...unsaved.values()].some((ticket) => ticket?.edits.isUnsaved));

/**
 * Opens a ticket and moves the focus into it.
 * @param {number} idea
 */
export function openTicket(idea) {
  go({ idea });
  panel.focus();
}

/**
 * Returns the panel, and keeps it in step with the URL. It saves edits when the page is left.
 * @param {() => unknown} giveFocusBack
 */
export function ticketPanel(giveFocusBack) {
  watch([route], () => {
    const { idea } = route.value;
    if (idea === (open?.id ?? null)) return;
    const hadFocus = panel.contains(document.activeElement);
    if (open) closeTicket(open);
    open = null;
    if (idea !== null) open = unsaved.get(idea) ?? new Ticket(idea);
    panel.hidden = !open;
    fill(panel, open?.parts);
    open?.load();
    if (hadFocus && open) panel.focus();
    else if (hadFocus) giveFocusBack();
  });
  watch([shown, today, pollError, offered, openBuilds], () => open?.load());
  addEventListener("resize", () => open?.edits.fit());
  addEventListener("pagehide", () => {
    for (const ticket of new Set([open, ...unsaved.values()]))
      ticket?.edits.save(undefined, { isLeaving: true });
  });
  addEventListener("beforeunload", (event) => {
    const wouldFail = (pollError.value && open?.edits.isUnsaved) || open?.edits.isStuck;
    if (wouldFail || [...unsaved.values()].some(({ edits }) => edits.isUnsaved))
      event.preventDefault();
  });
  return panel;
}

/**
 * Saves a closing ticket's edits. If that fails, the ticket is kept and a toast leads back to it.
 * @param {Ticket} ticket
 */
async function closeTicket(ticket) {
  const { id, edits } = ticket;
  unsaved.set(id, ticket);
  await edits.save();
  if (!edits.isUnsaved) unsaved.delete(id);
  else if (ticket !== open) {
    const why = edits.problem.textContent || "It was changed elsewhere meanwhile.";
    toast(`Your edit is waiting in #${id}. ${why}`, {
      isError: true,
      button: { label: "Open", run: () => openTicket(id) },
    });
  }
}
