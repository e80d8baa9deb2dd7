/** A project's gaps, and what is suggested for it. */

/** @import { RoadmapSuggestion } from "../lib/operations.js" */

import { act, changes, redrawAfter } from "../components/changes.js";
import { blank, button, dropdown, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLoaded } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { withProgress } from "../components/progress.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { toast } from "../components/toast.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { startJob } from "../lib/jobs.js";
import { route, setOptions } from "../lib/route.js";
import { canUse } from "../models/actions.js";
import { sourceLink } from "./parts.js";

const KINDS = { feature: "Features", spinoff: "Spin-offs", service: "Services" };

/** @param {AbortSignal} until */
export function roadmap(until) {
  const content = h("div", { class: "sections" });
  keepLoaded(content, [route, changes], until, draw);
  const other = button("Other project", askForProject, { icon: "folder", class: "toolbar-end" });
  return pageView("Roadmap", other, content);
}

async function draw() {
  const { projects, message: problem } = await call("roadmap_projects");
  const project = route.value.options.project ?? Object.keys(projects)[0];
  const unreachable = problem && notice("problem", problem);
  if (!project) {
    const advice = "Catch some ideas in a project, or name a Threlmark project.";
    return [unreachable, blank("route", "No project yet", advice)];
  }
  const analysis = await call("last_roadmap", { project });
  const choices = Object.entries({ [project]: project, ...projects });
  const gaps = analysis.gaps.map(({ category, items }) =>
    h("li", { title: items[0] }, badge(`${category}: ${items.length ? "one item" : "nothing"}`)),
  );
  /** @param {string} kind */
  const ofKind = (kind) =>
    analysis.suggestions
      .filter((suggestion) => suggestion.kind === kind)
      .map((suggestion) => row(suggestion, analysis.is_threlmarks));
  const advice = canUse("founder")
    ? "They are proposed from research on the web, each with its sources."
    : "They need a model. Choose the founder's in Settings.";
  return [
    h(
      "div",
      { class: "row" },
      dropdown("Project", choices, project, (project) => setOptions({ project })),
      canUse("founder") &&
        button("Suggest", () => askForTopic(project), { icon: "sparkle", class: "primary" }),
    ),
    unreachable,
    analysis.skipped.map((source) => notice("problem", `Skipped ${source}`)),
    h(
      "section",
      {},
      h("h2", {}, "Gaps"),
      gaps.length ? h("ul", { class: "gaps" }, gaps) : h("p", { class: "muted" }, "None."),
    ),
    Object.entries(KINDS).map(([kind, title]) => itemPanel(title, ofKind(kind))),
    !analysis.suggestions.length && blank("route", "No suggestions yet", advice),
    itemPanel(
      "Source lanes",
      analysis.lanes.map((line) => h("li", { class: "item news" }, line)),
    ),
  ];
}

/** @param {RoadmapSuggestion} suggestion @param {boolean} isThrelmarks */
function row({ id, title, category, priority, scores, sources, accepted, ...words }, isThrelmarks) {
  /** @param {string} label @param {"inbox" | "threlmark"} to */
  const accept = (label, to) =>
    button(label, () =>
      act(call("accept_suggestion", { id, to }).then(({ message }) => toast(message))),
    );
  const parts = Object.entries(scores).map(([name, points]) => `${name} ${points}/5`);
  const lines = [
    `${words.description} ${words.rationale}`,
    ...sources.map(({ title, url, quote }) => h("span", {}, `“${quote}” `, sourceLink(url, title))),
    facts(category, ...parts),
  ];
  return itemRow(
    { key: id, title, lines },
    h("strong", { class: "score", title: "Priority" }, `${priority}`),
    accepted ? badge(accepted) : accept("To inbox", "inbox"),
    !accepted && isThrelmarks && accept("To Threlmark", "threlmark"),
  );
}

/** @param {string} project */
function askForTopic(project) {
  const hint = "A few words that search engines are sent. Empty for the project's own.";
  async function suggest(/** @type {{topic: string}} */ { topic }) {
    redrawAfter(withProgress("Researching…", startJob("roadmap", { project, topic })));
  }
  formDialog("Suggest", [{ name: "topic", label: "Topic", hint }], suggest, { action: "Research" });
}

function askForProject() {
  const hint = "A folder, or http://localhost:3000/api/projects/ID";
  formDialog(
    "Other project",
    [{ name: "project", label: "Project of yours, or of Threlmark", hint }],
    ({ project }) => call("last_roadmap", { project }).then(() => setOptions({ project })),
    { action: "Open" },
  );
}
