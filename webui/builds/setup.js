/** How each project is built unattended: its commands, its grants and the night shift. */

/** @import { Arguments, Reply } from "../lib/api-types.js" */
/** @import { ProjectSetup } from "../lib/operations.js" */

import { blank, button, notice, toggleSwitch } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { Row, section } from "../components/page.js";
import { chooseIfWide, listRow, panes } from "../components/panes.js";
import { facts } from "../components/rows.js";
import { feedCursor, labels, projectName } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { chordOf, isComposing } from "../lib/keys.js";
import { returns } from "../lib/outage.js";
import { route } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { coalesced, queue, repeat } from "../lib/tasks.js";
import { growingField } from "./parts.js";
import { setupAddress } from "./state.js";

/** @typedef {(change: Arguments<"build_setup">) => Promise<ProjectSetup>} Save */
/** @typedef {Reply<"build_setups"> & {isNightOn: boolean}} Loaded */

// Neither the night shift's setting nor a project's files are on the feed.
const POLL_MILLISECONDS = 15_000;

/**
 * @typedef {object} TextSetting
 * @property {string} title
 * @property {string} help
 * @property {(setup: ProjectSetup) => string} read
 * @property {(text: string) => Arguments<"build_setup">} write
 * @property {(setup: ProjectSetup) => string} [suggest]
 */

/** @type {TextSetting[]} */
const COMMANDS = [
  {
    title: "Install",
    help: "Runs in each new worktree, on the default branch's code, with your rights and the network.",
    read: (setup) => setup.install,
    write: (install) => ({ install }),
    suggest: (setup) => setup.suggested_install,
  },
  {
    title: "Check",
    help: "Runs on what the model wrote, and decides whether a build is ready. With none, builds are unchecked.",
    read: (setup) => setup.check,
    write: (check) => ({ check }),
    suggest: (setup) => setup.suggested_check,
  },
];

/** @type {TextSetting[]} */
const GRANTS = [
  {
    title: "Hosts",
    help: "What the model and the check may connect to, separated by spaces. With none, they have no network.",
    read: (setup) => setup.hosts.join(" "),
    write: (text) => ({ hosts: text.split(/[\s,]+/) }),
  },
  {
    title: "Folders",
    help: "What they may read besides the worktree and the toolchain. Shift+Enter starts the line for another.",
    read: (setup) => setup.readable.join("\n"),
    write: (text) => ({ readable: text.split("\n").map((line) => line.trim()) }),
  },
];

/** @param {AbortSignal} until */
export function setups(until) {
  const loaded = new Signal(/** @type {Loaded | null} */ (null));
  const problem = new Signal("");
  // A load that began before a save must not end after it.
  const inTurn = queue();
  const rows = h("div");
  const standIn = h("div", { class: "stand-in" });

  async function fetchAll() {
    try {
      const [reply, night] = await Promise.all([
        call("build_setups"),
        call("config", { key: "night_shift" }),
      ]);
      const next = { ...reply, isNightOn: night.settings[0].value === "on" };
      if (JSON.stringify(next) !== JSON.stringify(loaded.value)) loaded.set(next);
      problem.set("");
    } catch (error) {
      problem.set(asApiError(error).message);
    }
  }
  const load = coalesced(() => inTurn(fetchAll));

  const content = panes([rows], "repository", until, (project, leaving) => {
    /** @type {Save} */
    const save = (change) =>
      inTurn(async () => {
        const { setup } = await call("build_setup", { ...change, project });
        await fetchAll();
        return setup;
      });
    return projectPage(project, loaded, save, leaving);
  });

  function draw() {
    const all = loaded.value?.setups ?? [];
    content.hidden = !all.length;
    redraw(standIn, content.hidden && emptyState(loaded.value, problem.value, load));
    redraw(rows, all.map(projectRow));
    if (all.length) chooseIfWide(content, "repository", all[0].project);
  }
  watch([loaded, problem, route, labels], draw, until);
  watch([feedCursor, returns], load, until);
  repeat(load, POLL_MILLISECONDS, until);
  return h("div", { class: "contents" }, content, standIn);
}

/**
 * Returns what to show while there is no project to list.
 * @param {Loaded | null} loaded
 * @param {string} problem
 * @param {() => unknown} load
 */
function emptyState(loaded, problem, load) {
  if (problem) {
    return blank("warning", "The set-up cannot be loaded", problem, button("Try again", load));
  }
  if (!loaded) return h("p", { class: "blank loading" }, "Loading…");
  const advice =
    "Give an idea a project that is a git repository, or run `ideamine builds setup` in one.";
  return blank("folder", "No project to set up", advice);
}

/**
 * Builds a project's set-up. Its rows are made once, so that a load leaves the typing alone.
 * @param {string} project
 * @param {Signal<Loaded | null>} loaded
 * @param {Save} save
 * @param {AbortSignal} until
 */
function projectPage(project, loaded, save, until) {
  const commands = COMMANDS.map((setting) => textRow(setting, save));
  const grants = GRANTS.map((setting) => textRow(setting, save));
  const night = nightRow(save);
  const sandboxNote = h("div", { class: "contents" });
  const page = h(
    "div",
    { class: "page build-setup" },
    h(
      "header",
      { class: "review-heading" },
      h("a", { class: "to-list", href: setupAddress("") }, icon("back"), "All projects"),
      h("h2", { dir: "auto" }, projectName(project)),
      h("p", { class: "muted" }, `${project}. This set-up is kept on this machine only.`),
    ),
    sandboxNote,
    section("Commands", ...commands.map((row) => row.element)),
    section("Granted to its builds", ...grants.map((row) => row.element)),
    section("At night", night.element),
  );
  const unchosen = blank("folder", "Choose a project", "Each has its own commands.");
  const element = h("div", { class: "contents" });

  function draw() {
    const { setups = [], no_sandbox = null, isNightOn = false } = loaded.value ?? {};
    const setup = setups.find((other) => other.project === project);
    const wanted = setup ? page : unchosen;
    if (!element.contains(wanted)) fill(element, wanted);
    if (!setup) return;
    const noSandbox = `There is no sandbox here, so the model gets file tools only, and the check waits until you start it. ${no_sandbox}`;
    redraw(sandboxNote, no_sandbox && notice("note", noSandbox));
    for (const row of [...commands, ...grants]) row.draw(setup);
    night.draw(setup, isNightOn);
  }
  watch([loaded], draw, until);
  return element;
}

/** @param {ProjectSetup} setup */
function projectRow({ project, check, night }) {
  const isOpen = route.value.options.repository === project;
  return listRow(
    { href: setupAddress(project), key: project, title: projectName(project), isOpen },
    h("p", { class: "muted clipped" }, facts(night && "Night shift", check || "No check")),
  );
}

/**
 * Builds a row whose text is saved on Enter and when it is left. A suggestion has to be accepted.
 * @param {TextSetting} setting
 * @param {Save} save
 */
function textRow({ title, help, read, write, suggest }, save) {
  const row = new Row(title);
  const field = growingField();
  const offer = h("div", { class: "row suggestion" });
  let stored = "";

  /** @param {ProjectSetup} setup */
  function draw(setup) {
    const isBeingEdited = field.value !== stored;
    stored = read(setup);
    if (!isBeingEdited) field.show(stored);
    requestAnimationFrame(field.fit); // It has no height until it is in the document.
    const suggestion = !stored && suggest?.(setup);
    const accept = () => {
      field.show(suggestion || "");
      field.focus();
      store();
    };
    redraw(
      offer,
      suggestion && [
        h("span", { class: "muted" }, "Its files suggest ", h("code", {}, suggestion)),
        button("Accept", accept, { "aria-label": `Accept ${suggestion}` }),
      ],
    );
  }

  const store = () =>
    row.attemptInTurn(async () => {
      const typed = field.value;
      if (typed !== stored) draw(await save(write(typed)));
      if (field.value === typed) field.show(stored);
      return notice("ok", "Saved");
    });

  Object.assign(field, { placeholder: "None", spellcheck: false, onchange: store });
  field.setAttribute("aria-label", title);
  field.addEventListener("keydown", (event) => {
    if (isComposing(event) || chordOf(event) !== "enter") return;
    event.preventDefault();
    store();
  });
  row.show(help);
  row.outcome.before(field, offer);
  return { element: row.element, draw };
}

/** @param {Save} save */
function nightRow(save) {
  const title = "Night shift";
  const row = new Row(title);
  /** @param {ProjectSetup} setup @param {boolean} isNightOn */
  function draw({ night }, isNightOn) {
    const toggle = (/** @type {boolean} */ isOn) =>
      row.attemptInTurn(async () => {
        await save({ night: isOn });
      });
    const isIdle = night && !isNightOn;
    const off = isIdle ? " The night shift itself is off, so nothing starts yet." : "";
    const settings = { class: "button", href: "#/settings?tab=builds", "data-key": "settings" };
    row.show(
      `Works down this project's Do lane between the hours in Settings.${off}`,
      isIdle && h("a", settings, "Switch it on in Settings"),
      toggleSwitch(title, night, toggle),
    );
  }
  return { element: row.element, draw };
}
