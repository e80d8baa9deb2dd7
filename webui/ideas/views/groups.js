/** Ideas that are about the same thing. */

import { blank, dropdown } from "../../components/controls.js";
import { extensions, moreButton, shownCount } from "../../components/more.js";
import { call } from "../../lib/api.js";
import { h, redraw, withCode } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { isFiltered, route, setOptions } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { repeat } from "../../lib/tasks.js";
import { followIdeas } from "../archive.js";
import { frame } from "../frame.js";
import { LIVE_LANES, OPEN_LANES } from "../lanes.js";
import { shortList } from "../parts.js";
import { shown } from "../shown.js";

// The smaller groups are drawn only on request.
const GROUPS_AT_ONCE = 60;
const IDEAS_AT_ONCE = 6;
const RETRY_MILLISECONDS = 5000;

/** @param {AbortSignal} until */
export function groups(until) {
  const { reply, problem, load } = followIdeas(() => call("groups", { filter: "all" }), until);
  const content = h("div", { class: "page-scroll" });

  /**
   * Returns the groups that have two or more of the shown cards, largest first, and the other
   * cards.
   */
  function visibleGroups() {
    const lanes = route.value.options.lane === "all" ? LIVE_LANES : OPEN_LANES;
    const cards = new Map(
      lanes.flatMap((lane) => shown.value?.[lane] ?? []).map((card) => [card.id, card]),
    );
    const groupList = (reply.value?.groups ?? [])
      .map(({ label, ids }) => ({ label, members: ids.flatMap((id) => cards.get(id) ?? []) }))
      .filter(({ members }) => members.length > 1)
      .sort((a, b) => b.members.length - a.members.length);
    for (const { members } of groupList) for (const { id } of members) cards.delete(id);
    return { groupList, ungrouped: [...cards.values()] };
  }

  function draw() {
    const { groupList, ungrouped } = visibleGroups();
    const rest = ungrouped.length ? [{ label: "In no group", members: ungrouped }] : [];
    const listed = groupList.slice(0, shownCount("groups", GROUPS_AT_ONCE));
    const panels = [...listed, ...rest].map(({ label, members }) =>
      h(
        "section",
        { class: "panel tile" },
        h(
          "h2",
          {},
          h("span", { class: "clipped", dir: "auto" }, label),
          h("span", { class: "detail" }, number(members.length)),
        ),
        shortList(`group ${label}`, members, IDEAS_AT_ONCE),
      ),
    );
    redraw(
      content,
      reply.value?.notice && h("p", { class: "remark" }, withCode(reply.value.notice)),
      h("div", { class: "tiles" }, panels, moreButton("groups", listed.length, groupList.length)),
    );
  }

  watch([shown, route, reply, extensions], draw, until);
  // Vectors arrive without any idea changing.
  repeat(async () => reply.value?.notice && load(), RETRY_MILLISECONDS, until);
  const controls = () =>
    dropdown(
      "Lanes",
      [
        ["", "Open ideas"],
        ["all", "All lanes"],
      ],
      route.value.options.lane === "all" ? "all" : "",
      (lane) => setOptions({ lane }),
    );
  function whenEmpty() {
    const { groupList, ungrouped } = visibleGroups();
    // What a search has found is listed, even if it forms no group.
    if (groupList.length || (isFiltered() && ungrouped.length)) return null;
    if (isFiltered()) return blank("search", "No open idea matches", "Choose All lanes above.");
    const advice = reply.value?.notice ?? "They form once two ideas are about the same thing.";
    return blank("groups", "No groups", advice);
  }
  return frame(
    { title: "Groups", content, controls, awaits: { reply, problem }, whenEmpty },
    until,
  );
}
