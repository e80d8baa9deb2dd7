/** All of the memory at once: as a brain, or as a map of its topics. */

import { mountByOption } from "../../components/panes.js";
import { searchField } from "../../components/search-field.js";
import { tabs } from "../../components/tabs.js";
import { toast } from "../../components/toast.js";
import { fill, h } from "../../lib/dom.js";
import { setOptions } from "../../lib/route.js";
import { livingBrain } from "./living-brain.js";
import { topicMap } from "./topic-map.js";

/** @param {AbortSignal} until */
export function brain(until) {
  const filters = h("div", { class: "contents" });
  function fallBack() {
    toast("The brain needs WebGL, which is not to be had here. This is the topic map.");
    setOptions({ tab: "topics" }, { replace: true });
  }
  const content = mountByOption(h("div", { class: "stage" }), "tab", until, (tab, leaving) => {
    fill(filters);
    if (tab === "topics") return topicMap(leaving, filters);
    const drawn = livingBrain(leaving, fallBack);
    if (!drawn) queueMicrotask(fallBack);
    return drawn;
  });
  const toolbar = h(
    "header",
    { class: "toolbar wrapping" },
    h("h1", { class: "visually-hidden" }, "Brain"),
    tabs("Kinds of map", ["brain", "topics"], until),
    h("span", { class: "gap" }),
    searchField("Search", until, () => content.querySelector("a")?.focus()),
    filters,
  );
  return h("div", { class: "view" }, toolbar, content);
}
