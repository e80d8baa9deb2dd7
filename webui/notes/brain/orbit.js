/** Turns and zooms the brain by the pointer, the wheel and the keys. */

/** @import { Scene } from "./scene.js" */

// A press that moves less than this is a click.
const CLICK_PIXELS = 5;
/** @type {Record<string, [yaw: number, pitch: number, zoom: number]>} */
const KEYS = {
  ArrowLeft: [-0.2, 0, 1],
  ArrowRight: [0.2, 0, 1],
  ArrowUp: [0, -0.2, 1],
  ArrowDown: [0, 0.2, 1],
  "+": [0, 0, 1.15],
  "=": [0, 0, 1.15],
  "-": [0, 0, 0.87],
};

/**
 * @param {Scene} scene
 * @param {(note: number | null, x: number, y: number) => void} onHover
 * @param {(note: number) => void} onClick
 */
export function orbit(scene, onHover, onClick) {
  const { canvas } = scene;
  /** @type {{x: number, y: number, travelled: number} | null} */
  let drag = null;
  /** @param {number} yaw @param {number} pitch @param {number} zoom */
  function turn(yaw, pitch, zoom) {
    scene.yaw += yaw;
    scene.pitch = Math.min(Math.max(scene.pitch + pitch, -1.5), 1.5);
    scene.zoom = Math.min(Math.max(scene.zoom * zoom, 0.6), 5);
    scene.redraw();
  }
  canvas.onpointerdown = ({ pointerId, offsetX: x, offsetY: y }) => {
    canvas.setPointerCapture(pointerId);
    drag = { x, y, travelled: 0 };
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    onHover(drag ? null : scene.noteAt(x, y), x, y);
    if (!drag) return;
    turn((x - drag.x) / 200, (y - drag.y) / 200, 1);
    drag = { x, y, travelled: drag.travelled + Math.hypot(x - drag.x, y - drag.y) };
  };
  canvas.onpointerup = ({ offsetX, offsetY }) => {
    const note = drag && drag.travelled < CLICK_PIXELS ? scene.noteAt(offsetX, offsetY) : null;
    drag = null;
    if (note !== null) onClick(note);
  };
  canvas.onpointerleave = () => {
    drag = null;
    onHover(null, 0, 0);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    turn(0, 0, Math.exp(-event.deltaY / 700));
  };
  canvas.onkeydown = (event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    turn(...KEYS[event.key]);
  };
}
