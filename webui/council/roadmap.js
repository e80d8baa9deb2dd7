/** A project's gaps, and what is suggested for it. */

/** @import { RoadmapSuggestion } from "../lib/operations.js" */

import { act, changes } from "../components/changes.js";
import { blank, button, dropdown, notice } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { keepLive } from "../components/loaded.js";
import { pageView } from "../components/page.js";
import { withOutcome } from "../components/progress.js";
import { badge, facts, itemPanel, itemRow } from "../components/rows.js";
import { toast } from "../components/toast.js";
import { offerUndo } from "../ideas/actions.js";
import { ApiError, asApiError, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { startJob } from "../lib/jobs.js";
import { route, setOptions } from "../lib/route.js";
import { canUse } from "../models/actions.js";
import { keepRequest, lastRequest, sourceLink } from "./parts.js";

const KINDS = { feature: "Features", spinoff: "Spin-offs", service: "Services" };
// Each look reads all of the project's items, which may be on a server.
const POLL_MILLISECONDS = 10_000;

/** @param {AbortSignal} until */
export function roadmap(until) {
  const content = h("div", { class: "sections" });
  keepLive(content, until, draw, POLL_MILLISECONDS);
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
  const choices = Object.entries({ [project]: project, ...projects });
  const chooser = dropdown("Project", choices, project, (project) => setOptions({ project }));
  const analysis = await call("last_roadmap", { project }).catch(asApiError);
  if (analysis instanceof Error) {
    // The other projects stay within reach.
    return [h("div", { class: "row" }, chooser), notice("problem", analysis.message)];
  }
  const gaps = analysis.gaps.map(({ category, items }) =>
    h("li", { dir: "auto" }, `${category}: ${items.length ? `only “${items[0]}”` : "nothing"}`),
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
      chooser,
      canUse("founder") &&
        button("Suggest", () => askForTopic(project, analysis.name), {
          icon: "sparkle",
          class: "primary",
        }),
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
      act(
        call("accept_suggestion", { id, to }).then(({ action, message }) =>
          action ? offerUndo(action, message) : toast(message),
        ),
      ),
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

/** @param {string} project @param {string} name */
function askForTopic(project, name) {
  const hint = "A few words that search engines are sent. Empty for the project's own.";
  const key = `roadmap ${project}`;
  /** @param {{topic: string}} values */
  async function suggest({ topic }) {
    const start = await startJob("roadmap", { project, topic });
    keepRequest(key, { topic });
    withOutcome("Researching…", start).then(() => changes.set(changes.value + 1));
  }
  formDialog(
    "Suggest",
    [{ name: "topic", label: "Topic", hint, value: lastRequest(key).topic }],
    suggest,
    { action: "Research", subject: { key, name } },
  );
}

function askForProject() {
  const hint = "A folder, or http://localhost:3000/api/projects/ID";
  formDialog(
    "Other project",
    [{ name: "project", label: "Project of yours, or of Threlmark", hint }],
    async (values) => {
      const project = values.project.trim();
      await call("last_roadmap", { project }).catch((error) => {
        const { code, message } = asApiError(error);
        throw new ApiError(code, message, "project");
      });
      setOptions({ project });
    },
    { action: "Open" },
  );
}
