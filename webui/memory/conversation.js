/** A memory's conversation. It is fetched in parts, since one may have megabytes. */

/** @import { ShownTurn } from "../lib/operations.js" */
/** @import { Signal } from "../lib/signal.js" */

import { button, notice, time } from "../components/controls.js";
import { asApiError, call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { watch } from "../lib/signal.js";
import { coalesced } from "../lib/tasks.js";
import { prose } from "../notes/prose.js";

/**
 * @param {string} id
 * @param {Signal<number>} total How many turns it has. That grows while its chat goes on.
 * @param {AbortSignal} until
 * @returns {{element: HTMLElement, loadUpTo: (letters: string) => Promise<void>}}
 */
export function conversation(id, total, until) {
  const turns = h("ol", { class: "turns" });
  const end = h("div", { class: "row" });
  const element = h("section", { hidden: true }, h("h2", {}, "Conversation"), turns, end);
  let problem = "";

  /** Adds the part that starts at this turn, without the turns that are shown already. */
  async function load(/** @type {number} */ from_turn, up_to = "") {
    try {
      const part = await call("conversation", { id, from_turn, up_to });
      const known = turns.childElementCount - from_turn;
      if (known >= 0) turns.append(...part.turns.slice(known).map(turn));
      problem = "";
    } catch (error) {
      problem = asApiError(error).message;
    }
    drawEnd();
  }

  function drawEnd() {
    const shown = turns.childElementCount;
    const left = total.value - shown;
    element.hidden = total.value === 0;
    // `redraw` keeps a button that looks the same, so it must not remember where it would start.
    const loadNext = () => load(turns.childElementCount);
    const more = button(count(left, "more turn"), loadNext, { "data-key": "more turns" });
    redraw(end, left > 0 && more, problem && notice("problem", problem));
  }

  const follow = coalesced(async () => {
    // A context loses its conversation when its chat is forgotten.
    if (total.value < turns.childElementCount) turns.replaceChildren();
    if (total.value && !turns.childElementCount) await load(0);
    else drawEnd();
  });
  watch([total], follow, until);
  return { element, loadUpTo: (letters) => load(turns.childElementCount, letters) };
}

/** @param {ShownTurn} turn */
function turn({ role, at, body, is_markdown }) {
  return h(
    "li",
    { class: role },
    h("p", { class: "muted" }, role === "user" ? "You" : "Assistant", at && " · ", at && time(at)),
    h("div", { class: is_markdown ? "prose" : "prose lines" }, prose(body, "")),
  );
}
