/** How each project is built unattended: its commands, its grants and the night shift. */

/** @import { Arguments, Reply } from "../lib/api-types.js" */
/** @import { ProjectSetup } from "../lib/operations.js" */

import { blank, button, notice, toggleSwitch } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { Row, section } from "../components/page.js";
import { chooseIfWide, listRow, panes } from "../components/panes.js";
import { facts } from "../components/rows.js";
import { projectName } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { chordOf, isComposing } from "../lib/keys.js";
import { onReturn } from "../lib/outage.js";
import { route } from "../lib/route.js";
import { Signal, watch } from "../lib/signal.js";
import { growingField } from "./parts.js";
import { setupAddress } from "./state.js";

/** @typedef {(change: Arguments<"build_setup">) => Promise<ProjectSetup>} Save */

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
  const element = h("div", { class: "contents" }, h("p", { class: "blank loading" }, "Loading…"));
  async function load() {
    try {
      const [reply, night] = await Promise.all([
        call("build_setups"),
        call("config", { key: "night_shift" }),
      ]);
      if (!until.aborted) fill(element, projects(reply, night.settings[0].value === "on", until));
    } catch (error) {
      const { message } = asApiError(error);
      const again = button("Try again", load);
      fill(element, blank("warning", "The set-up cannot be loaded", message, again));
      onReturn(() => again.isConnected && load(), until);
    }
  }
  load();
  return element;
}

/**
 * Lists the projects beside the set-up of the chosen one.
 * @param {Reply<"build_setups">} reply
 * @param {boolean} isNightOn
 * @param {AbortSignal} until
 */
function projects({ setups: initial, no_sandbox }, isNightOn, until) {
  if (!initial.length) {
    const advice =
      "Give an idea a project that is a git repository, or run `ideamine builds setup` in one.";
    return blank("folder", "No project to set up", advice);
  }
  const all = new Signal(initial);
  const rows = h("div");
  const content = panes([rows], "repository", until, (project) => {
    const setup = all.value.find((other) => other.project === project);
    if (!setup) return blank("folder", "Choose a project", "Each has its own commands.");
    /** @type {Save} */
    async function save(change) {
      const saved = (await call("build_setup", { ...change, project })).setup;
      all.set(all.value.map((other) => (other.project === project ? saved : other)));
      return saved;
    }
    const noSandbox = `There is no sandbox here, so the model gets file tools only, and the check waits until you start it. ${no_sandbox}`;
    return h(
      "div",
      { class: "page build-setup" },
      h(
        "header",
        { class: "review-heading" },
        h("a", { class: "to-list", href: setupAddress("") }, icon("back"), "All projects"),
        h("h2", { dir: "auto" }, projectName(project)),
        h("p", { class: "muted" }, `${project}. This set-up is kept on this machine only.`),
      ),
      no_sandbox && notice("note", noSandbox),
      section("Commands", ...COMMANDS.map((setting) => textRow(setting, setup, save))),
      section("Granted to its builds", ...GRANTS.map((setting) => textRow(setting, setup, save))),
      section("At night", nightRow(setup, isNightOn, save)),
    );
  });
  function draw() {
    redraw(rows, all.value.map(projectRow));
    chooseIfWide(content, "repository", initial[0].project);
  }
  watch([all, route], draw, until);
  return content;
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
 * @param {ProjectSetup} initial
 * @param {Save} save
 */
function textRow({ title, help, read, write, suggest }, initial, save) {
  const row = new Row(title);
  const field = growingField();
  const offer = h("div", { class: "row suggestion" });
  let stored = "";

  /** @param {ProjectSetup} setup */
  function draw(setup) {
    stored = read(setup);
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
  draw(initial);
  field.show(stored);
  requestAnimationFrame(field.fit); // It has no height until it is in the document.
  return row.element;
}

/** @param {ProjectSetup} initial @param {boolean} isNightOn @param {Save} save */
function nightRow(initial, isNightOn, save) {
  const title = "Night shift";
  const row = new Row(title);
  /** @param {ProjectSetup} setup */
  function draw({ night }) {
    const toggle = (/** @type {boolean} */ isOn) =>
      row.attemptInTurn(async () => draw(await save({ night: isOn })));
    const isIdle = night && !isNightOn;
    const off = isIdle ? " The night shift itself is off, so nothing starts yet." : "";
    const settings = { class: "button", href: "#/settings?tab=builds", "data-key": "settings" };
    row.show(
      `Works down this project's Do lane between the hours in Settings.${off}`,
      isIdle && h("a", settings, "Switch it on in Settings"),
      toggleSwitch(title, night, toggle),
    );
  }
  draw(initial);
  return row.element;
}
