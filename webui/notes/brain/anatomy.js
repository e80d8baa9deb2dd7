/**
 * The shape of the brain. x runs to its right, y up, and z forward.
 * @typedef {[number, number, number]} Point
 */

/** Ellipsoids that melt into one hemisphere, each as its middle and its radii. */
const MASSES = [
  [0.2, 0.12, 0.0, 0.46, 0.5, 0.72],
  [0.17, 0.12, 0.34, 0.37, 0.41, 0.55],
  [0.17, 0.0, -0.42, 0.37, 0.37, 0.5],
  [0.36, -0.2, 0.04, 0.29, 0.27, 0.5],
];
/**
 * The point inside a hemisphere from which rays find its surface.
 * @type {Point}
 */
const CORE = [0.27, -0.02, 0];
// Half of the gap between the hemispheres.
const FISSURE_HALF_WIDTH = 0.018;
const FOLD_DEPTH = 0.045;
const FOLDS_PER_UNIT = 27;
// The higher it is, the sharper the seams between the ellipsoids.
const BLEND_EXPONENT = 18;
// The side of the grid that the Hilbert curve fills. It has to be a power of two.
const CURVE_SIDE = 1024;

// Waves of one length in many directions add up to a maze, which is how a cortex looks.
const WAVES = Array.from({ length: 22 }, (_, at) => {
  const height = (at + 0.5) / 22;
  const ring = Math.sqrt(1 - height * height);
  // The golden angle spreads the directions evenly.
  const turn = at * 2.39996;
  return [ring * Math.cos(turn), height, ring * Math.sin(turn), (at * at * 1.618) % 6.283];
});

/**
 * Returns a point on the folded surface of a hemisphere.
 * @param {number} side 1 or -1.
 * @param {number} along From the front at 0 to the back at π.
 * @param {number} around From the top at 0, over the outside, to the bottom at π.
 * @returns {[...Point, number]} The last is 0 at the bottom of a furrow.
 */
function cortex(side, along, around) {
  const ring = Math.sin(along);
  const ray = [ring * Math.sin(around), ring * Math.cos(around), Math.cos(along)];
  const melted =
    MASSES.reduce((sum, mass) => sum + rayLength(ray, mass) ** BLEND_EXPONENT, 0) **
    (1 / BLEND_EXPONENT);
  const wall = ray[0] < 0 ? (CORE[0] - FISSURE_HALF_WIDTH) / -ray[0] : Number.POSITIVE_INFINITY;
  const radius = (melted ** -12 + wall ** -12) ** (-1 / 12);
  const [x, y, z] = ray.map((part, axis) => CORE[axis] + part * radius);
  let wave = 0;
  for (const [a, b, c, phase] of WAVES) {
    wave += Math.sin(FOLDS_PER_UNIT * (a * x + b * y + c * z) + phase * (2 + side)) / 3.3;
  }
  // The deep cleft above the temporal lobe.
  const cleft =
    Math.exp(-(((y + 0.06 + 0.3 * z) / 0.04) ** 2)) * ramp(x, 0.25, 0.45) * ramp(z, -0.35, -0.1);
  const sunk = radius - FOLD_DEPTH * Math.exp(-2.2 * Math.abs(wave)) - 0.07 * cleft;
  const [px, py, pz] = ray.map((part, axis) => CORE[axis] + part * sunk);
  return [side * px, py, pz, wave * (1 - cleft)];
}

/**
 * Returns how far a ray from the core stays inside an ellipsoid.
 * @param {number[]} ray
 * @param {number[]} mass
 */
function rayLength(ray, mass) {
  // The coefficients of the quadratic equation for the point where the ray leaves.
  let [a, b, c] = [0, 0, -1];
  for (let axis = 0; axis < 3; axis += 1) {
    const [step, start] = [ray[axis] / mass[axis + 3], (CORE[axis] - mass[axis]) / mass[axis + 3]];
    [a, b, c] = [a + step * step, b + step * start, c + start * start];
  }
  return Math.max(0, (Math.sqrt(Math.max(b * b - a * c, 0)) - b) / a);
}

/**
 * Returns 0 up to `from` and 1 from `to`, and rises evenly in between.
 * @param {number} value
 * @param {number} from
 * @param {number} to
 */
function ramp(value, from, to) {
  return Math.min(Math.max((value - from) / (to - from), 0), 1);
}

/** @param {number} side @param {number} along @param {number} around @returns {[...Point, number]} */
function cerebellum(side, along, around) {
  const ring = Math.sin(along);
  const wave = Math.sin(along * 17 + 0.8 * Math.sin(2 * around));
  const swell = 1 - 0.04 * Math.exp(-2 * Math.abs(wave));
  const [x, y, z] = [
    0.27 * ring * Math.sin(around),
    0.17 * Math.cos(along),
    -0.25 * ring * Math.cos(around),
  ];
  return [side * (0.2 + x * swell), -0.43 + y * swell + 0.18 * z, -0.52 + z * swell, wave];
}

/** @param {number} along @param {number} around @returns {[...Point, number]} */
function stem(along, around) {
  const down = along / Math.PI;
  const pons = 0.05 * Math.exp(-(((down - 0.38) / 0.16) ** 2));
  const radius = (0.105 - 0.05 * down + pons) * Math.min(1, 4 * Math.sqrt(Math.sin(along) + 1e-6));
  return [
    radius * Math.sin(around),
    -0.22 - 0.66 * down,
    -0.1 - 0.26 * down - radius * Math.cos(around),
    2,
  ];
}

/**
 * Returns the brain's mesh. A vertex has seven numbers: its place, its normal and its wave. There
 * are fewer than 2^16, so that 16-bit indexes do.
 */
export function surface() {
  /** @type {number[]} */
  const vertices = [];
  /** @type {number[]} */
  const triangles = [];

  /**
   * Adds a closed surface, sampled on a grid. `facing` is 1 or -1, and flips its normals.
   * @param {number} rows
   * @param {number} columns
   * @param {number} facing
   * @param {(along: number, around: number) => number[]} at
   */
  function sheet(rows, columns, facing, at) {
    const first = vertices.length / 7;
    const points = Array.from({ length: (rows + 1) * columns }, (_, n) =>
      at((Math.PI * Math.floor(n / columns)) / rows, (2 * Math.PI * (n % columns)) / columns),
    );
    /** @param {number} row @param {number} column */
    const place = (row, column) =>
      Math.min(Math.max(row, 0), rows) * columns + ((column + columns) % columns);
    points.forEach(([x, y, z, wave], n) => {
      const [row, column] = [Math.floor(n / columns), n % columns];
      const [a, b] = [points[place(row + 1, column)], points[place(row - 1, column)]];
      const [c, d] = [points[place(row, column + 1)], points[place(row, column - 1)]];
      const [ux, uy, uz, vx, vy, vz] = [
        a[0] - b[0],
        a[1] - b[1],
        a[2] - b[2],
        c[0] - d[0],
        c[1] - d[1],
        c[2] - d[2],
      ];
      const normal = [uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx];
      const scale = facing / (Math.hypot(...normal) || 1);
      vertices.push(x, y, z, normal[0] * scale, normal[1] * scale, normal[2] * scale, wave);
      const [right, below, across] = [
        place(row, column + 1),
        place(row + 1, column),
        place(row + 1, column + 1),
      ];
      if (row < rows)
        triangles.push(
          first + n,
          first + below,
          first + right,
          first + right,
          first + below,
          first + across,
        );
    });
  }
  for (const side of [1, -1]) {
    sheet(130, 170, -side, (along, around) => cortex(side, along, around));
    sheet(70, 36, -side, (along, around) => cerebellum(side, along, around));
  }
  sheet(24, 20, -1, stem);
  return { vertices: new Float32Array(vertices), triangles: new Uint16Array(triangles) };
}

/**
 * Returns where a note sits. Its place runs along a Hilbert curve over one hemisphere and then the
 * other.
 * @param {number} place From 0 to 1.
 * @returns {Point}
 */
export function onTheCortex(place) {
  let [rest, u, v] = [Math.floor(((place * 2) % 1) * CURVE_SIDE ** 2), 0, 0];
  for (let size = 1; size < CURVE_SIDE; size *= 2, rest >>= 2) {
    const right = 1 & (rest >> 1);
    const up = 1 & (rest ^ right);
    if (!up) [u, v] = right ? [size - 1 - v, size - 1 - u] : [v, u];
    [u, v] = [u + size * right, v + size * up];
  }
  const along = Math.acos(0.96 - (1.92 * u) / CURVE_SIDE);
  const [x, y, z] = cortex(place < 0.5 ? 1 : -1, along, -0.25 + (2.75 * v) / CURVE_SIDE);
  return [x, y, z];
}
