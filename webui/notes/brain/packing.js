/** The geometry of the topic map. */

const SVG = "http://www.w3.org/2000/svg";
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
// In pixels. Even the smallest disc has to hold its label.
const MIN_RADIUS = 46;
const GAP = 6;
// The share of the map's area that the discs aim to cover.
const FILLED_SHARE = 0.5;
const MAX_DOTS = 600;

/**
 * Returns the hue for a position in a list. Steps of the golden angle keep neighbours distinct.
 * @param {number} position
 */
export function hueOf(position) {
  return Math.round((38 + (position * GOLDEN_ANGLE * 180) / Math.PI) % 360);
}

/**
 * Places a circle for each size along a spiral from the middle. They keep to the width, and may
 * need more height.
 * @param {number[]} sizes
 * @param {number} width
 * @param {number} height
 */
export function packed(sizes, width, height) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const maxRadius = Math.max(MIN_RADIUS, Math.min(width, height) * 0.27);
  /** @type {{x: number, y: number, radius: number}[]} */
  const circles = [];
  let step = 0;
  for (const size of sizes) {
    const proportional = Math.sqrt((FILLED_SHARE * width * height * size) / total / Math.PI);
    const radius = Math.min(Math.max(proportional, MIN_RADIUS), maxRadius);
    const reach = Math.max(width / 2 - radius, 0);
    // The search starts some way back, since a small circle may fit a gap that the last one passed.
    for (step = Math.floor(step * 0.6); ; step += 1) {
      const distance = 5 * Math.sqrt(step);
      const stretched =
        (distance * Math.cos(step * GOLDEN_ANGLE) * Math.max(width, 1)) /
        Math.max(height, width / 3, 1);
      const x = Math.max(-reach, Math.min(stretched, reach));
      const y = distance * Math.sin(step * GOLDEN_ANGLE);
      if (
        circles.every(
          (other) => Math.hypot(other.x - x, other.y - y) >= other.radius + radius + GAP,
        )
      ) {
        circles.push({ x, y, radius });
        break;
      }
    }
  }
  const top = Math.min(...circles.map(({ y, radius }) => y - radius));
  const used = Math.max(...circles.map(({ y, radius }) => y + radius)) - top;
  const margin = Math.max((height - used) / 2, 2 * GAP);
  return {
    circles: circles.map(({ x, y, radius }) => ({
      x: x + width / 2 + 8,
      y: y - top + margin,
      radius,
    })),
    height: used + 2 * margin,
  };
}

/**
 * Draws dots that fill a disc evenly, as one SVG path.
 * @param {number} amount
 * @param {number} radius
 */
export function sunflower(amount, radius) {
  const dots = Math.min(amount, MAX_DOTS);
  // The middle is left to the label.
  const inner = Math.min(0.78, 52 / radius) ** 2;
  const outer = 0.9 ** 2;
  const points = Array.from({ length: dots }, (_, at) => {
    const distance = radius * Math.sqrt(inner + ((outer - inner) * (at + 0.5)) / dots);
    const [x, y] = [Math.cos, Math.sin].map((side) =>
      (distance * side(at * GOLDEN_ANGLE)).toFixed(1),
    );
    return `M${x} ${y}h0`;
  });
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `${-radius} ${-radius} ${2 * radius} ${2 * radius}`);
  svg.setAttribute("aria-hidden", "true");
  const path = svg.appendChild(document.createElementNS(SVG, "path"));
  path.setAttribute("d", points.join(""));
  path.setAttribute(
    "stroke-width",
    Math.min(Math.max((0.55 * radius) / Math.sqrt(dots), 2), 9).toFixed(1),
  );
  return svg;
}
