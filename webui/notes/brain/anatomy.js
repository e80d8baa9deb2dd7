/**
 * The shape of the brain. x runs to its right, y up, and z forward.
 * @typedef {[number, number, number]} Point
 */

/**
 * The point inside a hemisphere from which rays find its surface.
 * @type {Point}
 */
const CORE = [0.27, -0.02, 0];
/** Ellipsoids that melt into one hemisphere. `from` is the core as seen from each, in its radii. */
const MASSES = [
  { middle: [0.2, 0.12, 0.0], radii: [0.46, 0.5, 0.72] },
  { middle: [0.17, 0.12, 0.34], radii: [0.37, 0.41, 0.55] },
  { middle: [0.17, 0.0, -0.42], radii: [0.37, 0.37, 0.5] },
  { middle: [0.36, -0.2, 0.04], radii: [0.29, 0.27, 0.5] },
].map(({ middle, radii }) => ({
  radii,
  from: radii.map((radius, axis) => (CORE[axis] - middle[axis]) / radius),
}));
// Half of the gap between the hemispheres.
const FISSURE_HALF_WIDTH = 0.018;
const FOLD_DEPTH = 0.045;
const FOLDS_PER_UNIT = 27;
// The higher it is, the sharper the seams between the ellipsoids.
const BLEND_EXPONENT = 18;
// The side of the grid that the Hilbert curve fills. It has to be a power of two.
const CURVE_SIDE = 1024;
// A vertex of the mesh has its place, its normal and its wave.
const STRIDE = 7;

// Waves of one length in many directions add up to a maze, which is how a cortex looks.
const WAVES = Array.from({ length: 22 }, (_, at) => {
  const height = (at + 0.5) / 22;
  const ring = Math.sqrt(1 - height * height);
  // The golden angle spreads the directions evenly.
  const turn = at * 2.39996;
  const phase = (at * at * 1.618) % 6.283;
  return { x: ring * Math.cos(turn), y: height, z: ring * Math.sin(turn), phase };
});

/**
 * Returns a point on the folded surface of a hemisphere. It runs some 50,000 times before the first
 * picture, so it works on plain numbers and not on vectors.
 * @param {number} side 1 or -1.
 * @param {number} along From the front at 0 to the back at π.
 * @param {number} around From the top at 0, over the outside, to the bottom at π.
 * @returns {[...Point, number]} The last is 0 at the bottom of a furrow.
 */
function cortex(side, along, around) {
  const ring = Math.sin(along);
  const rayX = ring * Math.sin(around);
  const rayY = ring * Math.cos(around);
  const rayZ = Math.cos(along);
  let masses = 0;
  for (const mass of MASSES) masses += rayLength(rayX, rayY, rayZ, mass) ** BLEND_EXPONENT;
  const wall = rayX < 0 ? (-rayX / (CORE[0] - FISSURE_HALF_WIDTH)) ** 12 : 0;
  const radius = (masses ** (-12 / BLEND_EXPONENT) + wall) ** (-1 / 12);
  const x = CORE[0] + rayX * radius;
  const y = CORE[1] + rayY * radius;
  const z = CORE[2] + rayZ * radius;
  let wave = 0;
  for (const each of WAVES) {
    const distance = each.x * x + each.y * y + each.z * z;
    wave += Math.sin(FOLDS_PER_UNIT * distance + each.phase * (2 + side)) / 3.3;
  }
  // The deep cleft above the temporal lobe.
  const cleft =
    Math.exp(-(((y + 0.06 + 0.3 * z) / 0.04) ** 2)) * ramp(x, 0.25, 0.45) * ramp(z, -0.35, -0.1);
  const depth = FOLD_DEPTH * Math.exp(-2.2 * Math.abs(wave)) + 0.07 * cleft;
  return [side * (x - rayX * depth), y - rayY * depth, z - rayZ * depth, wave * (1 - cleft)];
}

/**
 * Returns how far a ray from the core stays inside an ellipsoid.
 * @param {number} rayX
 * @param {number} rayY
 * @param {number} rayZ
 * @param {(typeof MASSES)[number]} mass
 */
function rayLength(rayX, rayY, rayZ, { radii, from }) {
  const x = rayX / radii[0];
  const y = rayY / radii[1];
  const z = rayZ / radii[2];
  // The coefficients of the quadratic equation for the point where the ray leaves.
  const a = x * x + y * y + z * z;
  const b = x * from[0] + y * from[1] + z * from[2];
  const c = from[0] * from[0] + from[1] * from[1] + from[2] * from[2] - 1;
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
 * A closed surface, sampled on a grid.
 * @typedef {object} Sheet
 * @property {number} rows
 * @property {number} columns
 * @property {number} facing 1 or -1, which turns it inside out.
 * @property {(along: number, around: number) => number[]} at
 */

/** @type {Sheet[]} */
const SHEETS = [
  { rows: 130, columns: 170, facing: -1, at: (along, around) => cortex(1, along, around) },
  { rows: 130, columns: 170, facing: 1, at: (along, around) => cortex(-1, along, around) },
  { rows: 70, columns: 36, facing: -1, at: (along, around) => cerebellum(1, along, around) },
  { rows: 70, columns: 36, facing: 1, at: (along, around) => cerebellum(-1, along, around) },
  { rows: 24, columns: 20, facing: -1, at: stem },
];

/** Returns the brain's mesh. It has fewer than 2^16 vertices, so that 16-bit indexes do. */
export function surface() {
  const cells = SHEETS.reduce((sum, { rows, columns }) => sum + rows * columns, 0);
  const lastRows = SHEETS.reduce((sum, { columns }) => sum + columns, 0);
  const vertices = new Float32Array(STRIDE * (cells + lastRows));
  const triangles = new Uint16Array(6 * cells);
  let [vertex, cell] = [0, 0];
  for (const sheet of SHEETS) {
    fillPlaces(sheet, vertices.subarray(STRIDE * vertex));
    fillNormals(sheet, vertices.subarray(STRIDE * vertex));
    fillTriangles(sheet, vertex, triangles.subarray(6 * cell));
    vertex += (sheet.rows + 1) * sheet.columns;
    cell += sheet.rows * sheet.columns;
  }
  return { vertices, triangles };
}

/** @param {Sheet} sheet @param {Float32Array} vertices */
function fillPlaces({ rows, columns, at }, vertices) {
  for (let row = 0, start = 0; row <= rows; row += 1) {
    for (let column = 0; column < columns; column += 1, start += STRIDE) {
      const point = at((Math.PI * row) / rows, (2 * Math.PI * column) / columns);
      for (let axis = 0; axis < 3; axis += 1) vertices[start + axis] = point[axis];
      vertices[start + 6] = point[3];
    }
  }
}

/**
 * Works out each normal from the places of the four neighbours.
 * @param {Sheet} sheet
 * @param {Float32Array} vertices
 */
function fillNormals({ rows, columns, facing }, vertices) {
  for (let row = 0, start = 0; row <= rows; row += 1) {
    for (let column = 0; column < columns; column += 1, start += STRIDE) {
      const below = STRIDE * (Math.min(row + 1, rows) * columns + column);
      const above = STRIDE * (Math.max(row - 1, 0) * columns + column);
      const right = STRIDE * (row * columns + ((column + 1) % columns));
      const left = STRIDE * (row * columns + ((column + columns - 1) % columns));
      const downX = vertices[below] - vertices[above];
      const downY = vertices[below + 1] - vertices[above + 1];
      const downZ = vertices[below + 2] - vertices[above + 2];
      const acrossX = vertices[right] - vertices[left];
      const acrossY = vertices[right + 1] - vertices[left + 1];
      const acrossZ = vertices[right + 2] - vertices[left + 2];
      const x = downY * acrossZ - downZ * acrossY;
      const y = downZ * acrossX - downX * acrossZ;
      const z = downX * acrossY - downY * acrossX;
      const scale = facing / (Math.sqrt(x * x + y * y + z * z) || 1);
      vertices[start + 3] = x * scale;
      vertices[start + 4] = y * scale;
      vertices[start + 5] = z * scale;
    }
  }
}

/**
 * Cuts each cell of the grid into two triangles.
 * @param {Sheet} sheet
 * @param {number} first The index of its first vertex.
 * @param {Uint16Array} triangles
 */
function fillTriangles({ rows, columns }, first, triangles) {
  for (let cell = 0; cell < rows * columns; cell += 1) {
    const corner = first + cell;
    const right = (cell + 1) % columns ? corner + 1 : corner + 1 - columns;
    triangles[6 * cell] = corner;
    triangles[6 * cell + 1] = corner + columns;
    triangles[6 * cell + 2] = right;
    triangles[6 * cell + 3] = right;
    triangles[6 * cell + 4] = corner + columns;
    triangles[6 * cell + 5] = right + columns;
  }
}

/**
 * Returns where a note sits. Its place runs along a Hilbert curve over one hemisphere and then the
 * other.
 * @param {number} place From 0 to 1.
 * @returns {Point}
 */
export function onTheCortex(place) {
  let rest = Math.floor(((place * 2) % 1) * CURVE_SIDE ** 2);
  let u = 0;
  let v = 0;
  for (let size = 1; size < CURVE_SIDE; size *= 2, rest >>= 2) {
    const right = 1 & (rest >> 1);
    const up = 1 & (rest ^ right);
    if (!up) {
      const turned = right ? size - 1 - u : u;
      u = right ? size - 1 - v : v;
      v = turned;
    }
    u += size * right;
    v += size * up;
  }
  const along = Math.acos(0.96 - (1.92 * u) / CURVE_SIDE);
  const [x, y, z] = cortex(place < 0.5 ? 1 : -1, along, -0.25 + (2.75 * v) / CURVE_SIDE);
  return [x, y, z];
}
