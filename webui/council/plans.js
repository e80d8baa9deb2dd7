/** An idea's councils and its validation. Loaded late, since the board does not need them. */

import { button } from "../components/controls.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { askForBrief } from "./brief.js";
import { address, validationAddress } from "./parts.js";

/**
 * Returns the ticket's section that lists an idea's councils and offers a new one.
 * @param {import("../lib/operations.js").IdeaRecord} idea
 */
export async function plans(idea) {
  const { runs } = await call("list_runs", { idea: idea.uid, limit: 0 });
  const about = { uid: idea.uid, name: `#${idea.id} ${idea.title}` };
  const rows = runs.map(({ id, title, status, created }) =>
    h(
      "li",
      {},
      h("a", { class: "clipped", href: address("workspace", { run: id }) }, title),
      h("span", { class: "detail" }, `${status}, ${when(created)}`),
    ),
  );
  return [
    h("h3", {}, "Plans"),
    rows.length > 0 && h("ul", { class: "related" }, rows),
    h(
      "div",
      { class: "row" },
      button("Convene the council", () => askForBrief(about), { icon: "council" }),
      h("a", { class: "button", href: validationAddress(idea.uid) }, "Validate"),
    ),
  ];
}
