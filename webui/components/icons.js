/** The line icons, drawn as inline SVG. */

const SVG = "http://www.w3.org/2000/svg";
const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z";

/** Each icon's strokes, on a grid of 16 by 16. */
const PATHS = {
  inbox: "M2 9l1.8-5.5h8.4L14 9v4H2ZM2 9h3.5l.8 1.5h3.4l.8-1.5H14",
  do: RING,
  maybe:
    "M6.5 2.2a6 6 0 0 1 3 0M12.2 3.8a6 6 0 0 1 1.6 2.7M13.8 9.5a6 6 0 0 1-1.6 2.7M9.5 13.8a6 6 0 0 1-3 0M3.8 12.2a6 6 0 0 1-1.6-2.7M2.2 6.5a6 6 0 0 1 1.6-2.7",
  doing: `${RING}M8 5a3 3 0 0 1 0 6ZM9.3 6v4`,
  done: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  skip: `${RING}M5.5 8h5`,
  dropped: `${RING}M6 6l4 4M10 6l-4 4`,
  removed: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  board: "M2.5 2.5h4v11h-4ZM9.5 2.5h4v7h-4Z",
  table: "M2 3h12v10H2ZM2 6.5h12M2 9.8h12M6 6.5V13",
  settings:
    "M2 4.5h6M12 4.5h2M2 11.5h2M8 11.5h6M10 2.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4ZM6 9.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4Z",
  bulb: "M6 11.5c0-2-2.3-2.7-2.3-5.5a4.3 4.3 0 0 1 8.6 0c0 2.8-2.3 3.5-2.3 5.5ZM6.5 14h3",
  folder: "M2 3.5h4l1.5 2H14v7H2Z",
  tag: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.3 10.3l3.2 3.2",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3.5 8.5l3 3 6-7",
  note: "M2.5 3h11v8h-6l-3 2.5V11h-2Z",
  warning: "M8 2l6.5 11.5h-13ZM8 6.5v3M8 11.5v.1",
  info: `${RING}M8 7.5V11M8 5.2v.1`,
  lock: "M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  keyboard: "M1.5 4h13v8h-13ZM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5 9.5h6",
  arrow: "M3 8h10M9 4l4 4-4 4",
  sparkle: "M7 2.5l1.3 3.7L12 7.5 8.3 8.8 7 12.5 5.7 8.8 2 7.5l3.7-1.3ZM12.5 11v3M11 12.5h3",
  play: "M4.5 2.8l8.5 5.2-8.5 5.2Z",
  question: `${RING}M6.2 6.5A1.8 1.8 0 1 1 8 8.3v.9M8 11.2v.1`,
  chart: "M3 13.5V8M8 13.5v-11M13 13.5V6",
  eye: "M1.5 8C3 5 5.2 3.5 8 3.5S13 5 14.5 8C13 11 10.8 12.5 8 12.5S3 11 1.5 8ZM8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6Z",
  timeline: "M2 4h6M5 8h8M9 12h5",
  groups:
    "M5.5 2.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6ZM12 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4ZM8 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4Z",
  matrix: "M2.5 2.5h11v11h-11ZM8 2.5v11M2.5 8h11",
  flow: "M2 12l4-5 3 3 5-6",
  merge: "M4 2.5c0 4 4 3.5 4 7v4M12 2.5c0 4-4 3.5-4 7",
  layers: "M8 2.5l6 3-6 3-6-3ZM2 8l6 3 6-3M2 10.5l6 3 6-3",
  page: "M3.5 2h6l3 3v9h-9ZM6 8h4M6 10.8h4",
  back: "M13 8H3M7 4 3 8l4 4",
  route:
    "M4 10.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3ZM12 2.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3ZM4 10.5C4 7 12 9 12 5.5",
  home: "M2.5 7.5 8 2.5l5.5 5v6h-4v-4h-3v4h-4Z",
  brain:
    "M8 3.5a2 2 0 0 0-4 .6 2.3 2.3 0 0 0-1.3 4.3A2.4 2.4 0 0 0 4.2 12 1.9 1.9 0 0 0 8 12.3ZM8 3.5a2 2 0 0 1 4 .6 2.3 2.3 0 0 1 1.3 4.3 2.4 2.4 0 0 1-1.5 3.6A1.9 1.9 0 0 1 8 12.3M5 8h1M10 8h1",
  clock: `${RING}M8 5v3.2l2 1.3`,
  calendar: "M2.5 3.5h11v10h-11ZM2.5 6.5h11M5.5 2v3M10.5 2v3",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  top: "M3.5 2.5h9M8 13.5v-8M4.5 9 8 5.5 11.5 9",
  bookmark: "M4 2.5h8v11L8 10.5l-4 3Z",
  pin: "M6 2.5h4l-.5 4L12 9.5H4l2.5-3ZM8 9.5V14",
  image: "M2 3h12v10H2ZM2 11l3.5-3.5 3 3 2-1.5L14 12M10.5 6h.1",
  camera: "M2 5h2.8L6 3h4l1.2 2H14v8H2ZM8 6.5a2.2 2.2 0 1 0 0 4.4 2.2 2.2 0 0 0 0-4.4Z",
  pulse: "M1.5 8.5h3L6 4l3.5 8.5L11 8.5h3.5",
  rule: "M8 2l5 2v4c0 3-2.5 5-5 6-2.5-1-5-3-5-6V4ZM6 8l1.5 1.5L10 6.5",
  pencil: "M3 13l.7-3L11 2.7 13.3 5 6 12.3Z",
  star: "M8 2l1.8 4 4.2.5-3.1 2.9.8 4.3L8 11.5l-3.7 2.2.8-4.3L2 6.5 6.2 6Z",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  compass: `${RING}M10.5 5.5 9 9l-3.5 1.5L7 7Z`,
  council: "M2 2.5h8v6H5.5l-2 1.7V8.5H2ZM12 6h2v6h-1.5v1.7l-2-1.7H6.5v-1.5",
  flask: "M6 2.5h4M6.5 2.5v4L3 13.5h10l-3.5-7v-4M4.8 10h6.4",
  branch:
    "M4.5 2.5v8M4.5 10.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3ZM11.5 2.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3ZM11.5 5.5c0 3-7 2-7 5",
  issue: `${RING}M8 7.2a.8.8 0 1 0 0 1.6.8.8 0 0 0 0-1.6Z`,
  terminal: "M2 3h12v10H2ZM4.8 6.2 6.8 8l-2 1.8M8.5 10h2.7",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H7",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

/** Returns the element in which the style sheet draws the logo. */
export function logo() {
  return Object.assign(document.createElement("span"), { className: "logo" });
}
