/** Finding what to build: discoveries, the library and the radar. */

import { button } from "../components/controls.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { currentTab, tabs } from "../components/tabs.js";
import { h } from "../lib/dom.js";
import { askForDomain, discover, library } from "./candidates.js";
import { radar } from "./radar.js";

/** @type {Record<string, Parameters<typeof keepLive>[2]>} */
const TABS = { discover, library, radar };

/** @param {AbortSignal} until */
export function explore(until) {
  const names = Object.keys(TABS);
  const content = keepLive(h("div", { class: "sections" }), until, () => TABS[currentTab(names)]());
  const controls = h(
    "div",
    { class: "contents" },
    tabs("Parts of Explore", names, until),
    button("New discovery", askForDomain, { icon: "plus", class: "primary toolbar-end" }),
  );
  return pageView("Explore", controls, content);
}
