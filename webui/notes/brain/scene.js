/** Draws the brain, and only while something changes. */

/** @import { Firing } from "./firing.js" */
/** @import { Brain } from "../../lib/operations.js" */

import { onTheCortex, surface } from "./anatomy.js";
import { HOP_SECONDS } from "./firing.js";
import { Layer } from "./layer.js";

// How long a note glows after it has fired, as in the shader.
const AFTERGLOW_SECONDS = 3;
// How many points draw one signal along its synapse.
const BEADS = 70;
// The firing time of a note that has not fired: so long ago that its glow is over.
const NEVER = -1000;
const LOOKS = {
  light: { dark: 0, tissue: [0.42, 0.36, 0.42], spark: [0.93, 0.48, 0], lightness: 0.44 },
  dark: { dark: 1, tissue: [0.62, 0.7, 0.95], spark: [1, 0.82, 0.42], lightness: 0.66 },
};

export class Scene {
  yaw = -1.05;
  pitch = 0.28;
  zoom = 1;
  /** @type {import("./anatomy.js").Point[]} */
  #points = [];
  /** @type {{brain: Brain, hues: number[]} | null} */
  #shown = null;
  /** @type {Set<number> | null} */
  #marked = null;
  /** @type {Map<number, {at: number, force: number}>} */
  #fired = new Map();
  #restsAt = 0;
  #frame = 0;
  /**
   * The moment that is shown in place of the present, if the user prefers reduced motion.
   * @type {number | null}
   */
  #stillAt = null;

  /**
   * Returns a scene on the canvas, or null where WebGL does not work.
   * @param {HTMLCanvasElement} canvas
   */
  static on(canvas) {
    // Without a GPU, smoothing the edges would take two thirds of each frame's time.
    const gl = canvas.getContext("webgl", { antialias: hasGpu() });
    const scene = gl && new Scene(canvas, gl);
    return scene && Object.values(scene.layers).every((layer) => layer.works) ? scene : null;
  }

  /** @param {HTMLCanvasElement} canvas @param {WebGLRenderingContext} gl */
  constructor(canvas, gl) {
    this.canvas = canvas;
    this.gl = gl;
    this.layers = {
      surface: new Layer(gl, "surface", gl.TRIANGLES),
      synapses: new Layer(gl, "synapses", gl.LINES),
      notes: new Layer(gl, "notes", gl.POINTS),
      signals: new Layer(gl, "signals", gl.POINTS),
    };
    // Put off until the request for the notes has gone out, so that the app works on it meanwhile.
    setTimeout(() => this.#shape());
  }

  #shape() {
    const { vertices, triangles } = surface();
    this.layers.surface.fill(vertices, triangles);
    this.redraw();
  }

  get #look() {
    return LOOKS[getComputedStyle(this.canvas).colorScheme === "dark" ? "dark" : "light"];
  }

  /** @param {Brain} brain @param {number[]} hues Of each note. */
  show(brain, hues) {
    const isFirst = !this.#shown;
    this.#shown = { brain, hues };
    this.#points = brain.places.map(onTheCortex);
    this.#fired.clear();
    if (!isFirst) return this.recolour();
    // Without a GPU, the synapses take longer than all the rest. They follow once that is on screen.
    this.#fillNotes();
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(() => this.recolour())));
  }

  /**
   * Highlights some notes and dims the others. Null shows all alike.
   * @param {Set<number> | null} notes
   */
  mark(notes) {
    this.#marked = notes;
    this.#fillNotes();
  }

  /** Fills the synapses and the notes anew, in the current theme's colours. */
  recolour() {
    if (!this.#shown) return;
    const { brain, hues } = this.#shown;
    const pairs = brain.synapses.length / 2;
    const { lightness } = this.#look;
    // The more synapses there are, the fewer straight pieces each curve gets, and the fainter it is.
    const pieces = pairs > 3000 ? 2 : 10;
    const alpha = Math.min(0.3, Math.max(5 / Math.sqrt(pairs), 0.02));
    const colours = hues.map((hue) => colourOf(hue, lightness));
    const vertices = new Float32Array(pairs * pieces * 2 * 11);
    for (let pair = 0, at = 0; pair < pairs; pair += 1) {
      const from = brain.synapses[2 * pair];
      const to = brain.synapses[2 * pair + 1];
      for (let end = 1; end <= 2 * pieces; end += 1, at += 11) {
        putThree(vertices, at, this.#points[from]);
        putThree(vertices, at + 3, this.#points[to]);
        vertices[at + 6] = Math.floor(end / 2) / pieces;
        putThree(vertices, at + 7, colours[end > pieces ? to : from]);
        vertices[at + 10] = alpha;
      }
    }
    this.layers.synapses.fill(vertices);
    this.#fillNotes();
  }

  /**
   * Plays a firing. Without animation, it shows one still frame of it for as long.
   * @param {Firing} firing
   * @param {boolean} isAnimated
   */
  fire({ notes, signals }, isAnimated) {
    const start = seconds();
    for (const [note, { at, force }] of notes)
      this.#fired.set(note, { at: start + (isAnimated ? at : 0), force });
    const beads = signals.flatMap(({ from, to, at }) =>
      Array.from({ length: BEADS }, (_, bead) => {
        const share = bead / BEADS;
        return [
          ...this.#points[from],
          ...this.#points[to],
          start + (isAnimated ? at : -share * HOP_SECONDS),
          share,
        ];
      }),
    );
    this.layers.signals.fill(new Float32Array(beads.flat()));
    const lasting = AFTERGLOW_SECONDS + Math.max(...[...notes.values()].map(({ at }) => at));
    this.#restsAt = isAnimated ? start + lasting : 0;
    this.#stillAt = isAnimated ? null : start + 0.3;
    if (!isAnimated) setTimeout(() => this.#endStill(start + 0.3), 1000 * lasting);
    this.#fillNotes();
  }

  /**
   * Returns the note at a point of the canvas, if any. It repeats the shaders' projection.
   * @param {number} x
   * @param {number} y
   */
  noteAt(x, y) {
    const { turn, lens } = this.#view();
    const { clientWidth: width, clientHeight: height } = this.canvas;
    // The cost is a distance in pixels, with a penalty for the far side of the brain.
    let best = { note: /** @type {number | null} */ (null), cost: 14 };
    this.#points.forEach(([px, lower, pz], note) => {
      const py = lower + 0.08;
      const [sx, sy, sz] = [0, 1, 2].map(
        (row) => turn[row] * px + turn[row + 3] * py + turn[row + 6] * pz,
      );
      const scale = 0.5 / (1 - sz * 0.22);
      const away = Math.hypot(
        width * (0.5 + sx * lens[0] * scale) - x,
        height * (0.5 - sy * lens[1] * scale) - y,
      );
      const cost = away + (sz < 0 ? 5 : 0);
      if (cost < best.cost && (this.#marked?.has(note) ?? true)) best = { note, cost };
    });
    return best.note;
  }

  /** Asks for a frame, and keeps asking until the last firing has faded. */
  redraw() {
    // A frame without the notes would only keep them waiting.
    if (!this.#shown) return;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
      if (seconds() < this.#restsAt && this.canvas.isConnected) this.redraw();
    });
  }

  /** @param {number} moment */
  #endStill(moment) {
    if (this.#stillAt === moment) this.#stillAt = null;
    this.redraw();
  }

  #fillNotes() {
    if (!this.#shown) return;
    const { brain, hues } = this.#shown;
    const baseSize = Math.min(Math.max(170 / Math.sqrt(hues.length), 5), 17);
    const { lightness } = this.#look;
    const vertices = new Float32Array(10 * hues.length);
    this.#points.forEach((point, note) => {
      const { at = NEVER, force = 0 } = this.#fired.get(note) ?? {};
      const isMarked = this.#marked?.has(note);
      const size = baseSize * (1 + 0.25 * Math.log1p(brain.uses[note])) + (isMarked ? 4 : 0);
      let presence = 1;
      if (this.#marked) presence = isMarked ? 3 : 0.12;
      putThree(vertices, 10 * note, point);
      putThree(vertices, 10 * note + 3, colourOf(hues[note], lightness));
      vertices.set([size, presence, at, force], 10 * note + 6);
    });
    this.layers.notes.fill(vertices);
    this.redraw();
  }

  /** Returns the rotation matrix and the scale that the shaders project with. */
  #view() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [sy, cy, sp, cp] = [
      Math.sin(this.yaw),
      Math.cos(this.yaw),
      Math.sin(this.pitch),
      Math.cos(this.pitch),
    ];
    const scale = this.zoom * Math.min(width * 0.95, height * 1.08);
    return {
      turn: [cy, sp * sy, -cp * sy, 0, cp, sp, sy, -sp * cy, cp * cy],
      lens: [scale / width, scale / height, devicePixelRatio * Math.sqrt(scale / 800)],
    };
  }

  #draw() {
    const { gl, canvas, layers } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const { lightness: _, ...look } = this.#look;
    const uniforms = {
      ...this.#view(),
      ...look,
      now: this.#stillAt ?? seconds(),
      hop: HOP_SECONDS,
    };
    // The synapses step back while there is something else to look at.
    const isBusy = this.#marked || this.#stillAt;
    const calm = isBusy ? 0.3 : Math.min(Math.max(seconds() + 1 - this.#restsAt, 0.3), 1);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    // Only the nearest skin is tinted, or the folds behind it would show as noise.
    gl.disable(gl.BLEND);
    gl.enable(gl.DEPTH_TEST);
    layers.surface.draw(uniforms);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    for (const layer of [layers.synapses, layers.signals, layers.notes])
      layer.draw({ ...uniforms, calm });
  }
}

/** `failIfMajorPerformanceCaveat` would be simpler, but Chromium lets its own emulation pass that. */
function hasGpu() {
  const gl = document.createElement("canvas").getContext("webgl", { antialias: false });
  const names = gl?.getExtension("WEBGL_debug_renderer_info");
  const renderer = names ? gl?.getParameter(names.UNMASKED_RENDERER_WEBGL) : "";
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return !/SwiftShader|llvmpipe|Basic Render/.test(renderer);
}

/**
 * Copies a point or a colour, several times faster than `set` does.
 * @param {Float32Array} vertices
 * @param {number} at
 * @param {number[]} values
 */
function putThree(vertices, at, values) {
  vertices[at] = values[0];
  vertices[at + 1] = values[1];
  vertices[at + 2] = values[2];
}

function seconds() {
  return performance.now() / 1000;
}

/** @type {Map<number, number[]>} */
const colours = new Map();

/**
 * Returns the red, green and blue of an HSL colour, from a cache.
 * @param {number} hue
 * @param {number} lightness
 */
function colourOf(hue, lightness) {
  const cached = colours.get(hue + lightness);
  if (cached) return cached;
  const colour = [0, 8, 4].map((shift) => {
    const sector = (shift + hue / 30) % 12;
    return (
      lightness -
      0.72 * Math.min(lightness, 1 - lightness) * Math.max(-1, Math.min(sector - 3, 9 - sector, 1))
    );
  });
  colours.set(hue + lightness, colour);
  return colour;
}
