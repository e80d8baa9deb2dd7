/** The notes on a brain, which fires as chats recall them. */

/** @import { Brain, MemoryEvent } from "../../lib/operations.js" */

import { blank, button, notice } from "../../components/controls.js";
import { extensions, moreButton, shownCount } from "../../components/more.js";
import { mountByOption } from "../../components/panes.js";
import { facts } from "../../components/rows.js";
import { projectName } from "../../ideas/archive.js";
import { asApiError, call, ignoreFailure } from "../../lib/api.js";
import { fill, h, redraw, styled } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { linkTo, route, setOptions } from "../../lib/route.js";
import { Signal, watch } from "../../lib/signal.js";
import { coalesced, repeat } from "../../lib/tasks.js";
import { matchingNotes } from "../matching.js";
import { reader } from "../reader.js";
import { indexProgress } from "../settings.js";
import { alongRoute, spreading } from "./firing.js";
import { orbit } from "./orbit.js";
import { hueOf } from "./packing.js";
import { Scene } from "./scene.js";

// The log is polled often, so that the brain fires soon after a recall.
const LOG_MILLISECONDS = 500;
const VAULT_MILLISECONDS = 2000;
// The legend starts short, as it lies over the brain.
const FIRST_LOBES = 14;
const FIRST_RESULTS = 8;

/**
 * Builds the brain and its reader, or returns null where WebGL is missing.
 * @param {AbortSignal} until
 * @param {() => void} onLost
 */
export function livingBrain(until, onLost) {
  const canvas = h("canvas", {
    role: "img",
    tabindex: 0,
    "aria-label": "Your notes on a brain. Drag it or use the arrow keys. The search lists them.",
  });
  const scene = Scene.on(canvas);
  if (!scene) return null;
  const model = new Signal(/** @type {Model | null} */ (null));
  const version = new Signal("");
  const tip = h("p", { class: "brain-tip", hidden: true, dir: "auto" });
  const isAway = new Signal(false);
  const problem = h("div", { class: "contents" });
  const listed = h("div", { class: "contents" });
  const legend = h("div", { class: "brain-legend" }, problem, listed);
  const status = h("p", { class: "brain-status", role: "status" });

  repeat(
    async () => {
      let vault;
      let brain;
      try {
        [vault, brain] = await Promise.all([call("vault"), !model.value && call("brain")]);
        const isShown = vault.version === version.value && model.value?.brain.is_current;
        if (!brain && !isShown) brain = await call("brain");
      } catch (error) {
        return redraw(problem, notice("problem", asApiError(error).message));
      }
      redraw(problem, vault.is_away && indexProgress(vault));
      if (vault.is_away !== isAway.value) isAway.set(vault.is_away);
      if (!brain) return;
      // An edit that changes no link still has to reach the open note.
      version.set(brain.version);
      if (model.value?.looksLike(brain)) return;
      const next = new Model(brain);
      scene.show(
        brain,
        brain.lobes.map((lobe) => next.hueOf(lobe)),
      );
      model.set(next);
      if (!status.querySelector("strong")) {
        fill(
          status,
          facts(
            count(brain.paths.length, "note"),
            count(brain.synapses.length / 2, "synapse"),
            "at rest until a chat recalls",
          ),
        );
      }
    },
    VAULT_MILLISECONDS,
    until,
  );
  followRecalls(until, (event) => {
    const stops = model.value?.positionsOf(event.keys) ?? [];
    if (!(model.value && stops.length)) return;
    const { brain, neighbours } = model.value;
    const firing =
      event.kind === "path"
        ? alongRoute(stops, brain.uses)
        : spreading(stops, neighbours, brain.uses);
    scene.fire(firing, !matchMedia("(prefers-reduced-motion: reduce)").matches);
    const tool = event.kind === "told" ? "hook" : event.kind.replace("_", " ");
    const titles = stops
      .map((note) => brain.titles[note])
      .join(event.kind === "path" ? " → " : ", ");
    fill(
      status,
      h("strong", {}, facts(tool, event.project && projectName(event.project))),
      ` ${titles}`,
    );
  });
  watch(
    [route, model, isAway, extensions],
    coalesced(async () => {
      if (!model.value) return;
      const advice = "Each note of your vault becomes a neuron here.";
      if (model.value.brain.paths.length) redraw(listed, await markAndList(scene, model.value));
      else redraw(listed, !isAway.value && blank("page", "No notes yet", advice));
    }),
    until,
  );
  orbit(
    scene,
    (note, x, y) => {
      tip.hidden = note === null;
      canvas.classList.toggle("pointing", note !== null);
      if (note !== null)
        fill(styled(tip, { left: `${x}px`, top: `${y}px` }), model.value?.brain.titles[note]);
    },
    (note) => setOptions({ note: model.value?.brain.paths[note] ?? "" }),
  );
  followSizeAndTheme(scene, until, onLost);
  const aside = h("aside", { class: "side-pane reading", "aria-label": "Reader", tabindex: 0 });
  return h(
    "div",
    { class: "panes" },
    h("div", { class: "brain" }, canvas, legend, tip, status),
    mountByOption(aside, "note", until, (note, leaving) => note && reader(note, version, leaving)),
  );
}

/** The server's brain, indexed for looking up a note's position, neighbours and lobe. */
class Model {
  /** @param {Brain} brain */
  constructor(brain) {
    this.brain = brain;
    this.positions = new Map(brain.paths.map((path, note) => [path, note]));
    this.neighbours = brain.paths.map(() => /** @type {number[]} */ ([]));
    // The synapses are a flat list of pairs, so `at ^ 1` is the other end.
    for (let at = 0; at < brain.synapses.length; at += 1)
      this.neighbours[brain.synapses[at]].push(brain.synapses[at ^ 1]);
    /** In the order in which they lie, so that a later one takes no other's colour. @type {Map<string, number[]>} */
    this.lobes = new Map();
    for (const note of [...brain.places.keys()].sort((a, b) => brain.places[a] - brain.places[b])) {
      const members = this.lobes.get(brain.lobes[note]) ?? [];
      members.push(note);
      this.lobes.set(brain.lobes[note], members);
    }
    this.hues = new Map([...this.lobes.keys()].map((lobe, at) => [lobe, hueOf(at + 1)]));
  }

  /** @param {Brain} other */
  looksLike(other) {
    return JSON.stringify({ ...other, version: this.brain.version }) === JSON.stringify(this.brain);
  }

  /** @param {string} lobe */
  hueOf(lobe) {
    return this.hues.get(lobe) ?? 0;
  }

  /** @param {string[]} paths */
  positionsOf(paths) {
    return paths.flatMap((path) => this.positions.get(path) ?? []);
  }
}

/**
 * Highlights the notes that the URL asks for. Returns the legend: the search results, or else the
 * lobes.
 * @param {Scene} scene
 * @param {Model} model
 */
async function markAndList(scene, model) {
  const { q: query = "", lobe, note } = route.value.options;
  if (query.trim()) return markAndListResults(scene, model, query);
  const around = model.positionsOf([note]).flatMap((open) => [open, ...model.neighbours[open]]);
  // In the URL a lobe ends with a slash, since the top level's empty name would be dropped.
  const marked = around.length ? around : lobe && model.lobes.get(lobe.slice(0, -1));
  scene.mark(marked ? new Set(marked) : null);
  const bySize = [...model.lobes].sort((a, b) => b[1].length - a[1].length);
  const chips = bySize.slice(0, shownCount("lobes", FIRST_LOBES)).map(([name, notes]) => {
    const isOn = lobe === `${name}/`;
    const chip = button(name || "Top level", () => setOptions({ lobe: isOn ? "" : `${name}/` }), {
      class: "ghost lobe",
      "aria-pressed": isOn,
    });
    chip.append(h("span", { class: "detail" }, number(notes.length)));
    return styled(chip, { "--hue": model.hueOf(name) });
  });
  return [...chips, moreButton("lobes", chips.length, bySize.length)];
}

/**
 * Highlights the notes that match a search, and returns a link to each.
 * @param {Scene} scene
 * @param {Model} model
 * @param {string} query
 */
async function markAndListResults(scene, model, query) {
  let found;
  try {
    found = await matchingNotes(query, "", FIRST_RESULTS, { onlyGood: true });
  } catch (error) {
    return [notice("problem", asApiError(error).message)];
  }
  const { good, hits, more } = found;
  scene.mark(new Set(model.positionsOf((good.length ? good : hits).map(({ path }) => path))));
  const links = hits.map(({ path, title }) => {
    const href = linkTo({ options: { ...route.value.options, note: path } });
    return h("a", { class: "clipped", href, title, "data-key": path }, title);
  });
  const remark = hits.length ? "Nothing matches well." : "No note matches.";
  return [!good.length && h("p", { class: "muted" }, remark), ...links, more];
}

/**
 * Calls `onRecall` for each event that is logged from now on.
 * @param {AbortSignal} until
 * @param {(event: MemoryEvent) => void} onRecall
 */
function followRecalls(until, onRecall) {
  /** @type {number | undefined} */
  let after;
  repeat(
    async () => {
      const log = await call("memory_log", { after, limit: 5 }).catch(ignoreFailure);
      if (log && after !== undefined) log.happenings.reverse().forEach(onRecall);
      after = log?.cursor ?? after;
    },
    LOG_MILLISECONDS,
    until,
  );
}

/** @param {Scene} scene @param {AbortSignal} until @param {() => void} onLost */
function followSizeAndTheme(scene, until, onLost) {
  const size = new ResizeObserver(() => scene.redraw());
  const theme = new MutationObserver(() => scene.recolour());
  size.observe(scene.canvas);
  theme.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => scene.recolour(), {
    signal: until,
  });
  scene.canvas.addEventListener("webglcontextlost", onLost, { signal: until });
  until.addEventListener("abort", () => {
    size.disconnect();
    theme.disconnect();
    // A browser allows a page few of these, and frees a forgotten one late.
    scene.gl.getExtension("WEBGL_lose_context")?.loseContext();
  });
}
