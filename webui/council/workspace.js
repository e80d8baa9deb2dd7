/** Planning and testing: the council's runs, validation and decisions. */

import { button } from "../components/controls.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { currentTab, tabs } from "../components/tabs.js";
import { toastFailure } from "../components/toast.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { downloadText } from "../lib/files.js";
import { askForBrief } from "./brief.js";
import { councils } from "./runs.js";
import { decisions, validation } from "./validation.js";

/** @type {Record<string, Parameters<typeof keepLive>[2]>} */
const TABS = { councils, validation, decisions };
const POLL_MILLISECONDS = 1000;

/** @param {AbortSignal} until */
export function workspace(until) {
  const names = Object.keys(TABS);
  const draw = () => TABS[currentTab(names)]();
  const content = keepLive(h("div", { class: "sections" }), until, draw, POLL_MILLISECONDS);
  const download = () =>
    call("export_validation").then(
      ({ message }) => downloadText("workspace.md", message, "text/markdown"),
      toastFailure,
    );
  const controls = h(
    "div",
    { class: "contents" },
    tabs("Parts of the workspace", names, until),
    button("Export", download, { icon: "download", class: "toolbar-end" }),
    button("New council", () => askForBrief(), { icon: "plus", class: "primary" }),
  );
  return pageView("Workspace", controls, content);
}
