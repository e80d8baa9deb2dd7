/** What is injected into later chats: rules, the persona, reminders and each project's focus. */

import { act } from "../components/changes.js";
import { button, notice } from "../components/controls.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { currentTab, tabs } from "../components/tabs.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { focus, rules } from "./entries.js";
import { persona } from "./persona.js";
import { reminders } from "./reminders.js";

/** @type {Record<string, Parameters<typeof keepLive>[2]>} */
const TABS = { rules, persona, reminders, focus };

/** @param {AbortSignal} until */
export function guidance(until) {
  const names = Object.keys(TABS);
  const content = keepLive(h("div", { class: "sections" }), until, async () => {
    const tab = currentTab(names);
    const [{ on }, panels] = await Promise.all([call("memory"), TABS[tab]()]);
    return [!on && tab !== "reminders" && memoryIsOff(), ...panels];
  });
  return pageView("Guidance", tabs("Kinds of guidance", names, until), content);
}

function memoryIsOff() {
  const turnOn = button("Turn it on", () =>
    act(call("memory", { on: true }), "Memory is on", () => call("memory", { on: false })),
  );
  return h(
    "div",
    { class: "row" },
    notice("note", "Memory is off, so no chat is told any of this."),
    h("span", { class: "gap" }),
    turnOn,
  );
}
