/** Which notes a recall lights up, and when. Times are in seconds from the recall. */

export const HOP_SECONDS = 0.55;
const MAX_HOPS = 3;
// How many neighbours a recalled note fires. Each later note fires one fewer.
const BRANCHES = 3;
const MAX_SIGNALS = 150;

/**
 * @typedef {object} Firing
 * @property {Map<number, {at: number, force: number}>} notes
 * @property {{from: number, to: number, at: number}[]} signals
 */

/**
 * Returns how brightly a note fires, which grows with how often it has been recalled.
 * @param {number} uses
 */
function forceOf(uses) {
  return Math.min(0.55 + 0.16 * Math.log1p(uses), 1.2);
}

/**
 * Returns a firing that spreads from the recalled notes to their most used neighbours, weaker at
 * each hop.
 * @param {number[]} recalled
 * @param {number[][]} neighbours
 * @param {number[]} uses
 * @returns {Firing}
 */
export function spreading(recalled, neighbours, uses) {
  const notes = new Map(recalled.map((note) => [note, { at: 0, force: forceOf(uses[note]) }]));
  const signals = [];
  // A Map is also walked over what is added to it meanwhile, and so breadth first.
  for (const [from, { at, force }] of notes) {
    if (at > (MAX_HOPS - 0.5) * HOP_SECONDS || signals.length >= MAX_SIGNALS) break;
    const fresh = neighbours[from].filter((note) => !notes.has(note));
    for (const to of fresh
      .sort((a, b) => uses[b] - uses[a])
      .slice(0, at ? BRANCHES - 1 : BRANCHES)) {
      notes.set(to, { at: at + HOP_SECONDS, force: force * 0.35 });
      signals.push({ from, to, at });
    }
  }
  return { notes, signals };
}

/**
 * Returns a firing that passes along a path, one note after another.
 * @param {number[]} stops
 * @param {number[]} uses
 * @returns {Firing}
 */
export function alongRoute(stops, uses) {
  return {
    notes: new Map(
      stops.map((note, hop) => [note, { at: hop * HOP_SECONDS, force: forceOf(uses[note]) }]),
    ),
    signals: stops.slice(1).map((to, hop) => ({ from: stops[hop], to, at: hop * HOP_SECONDS })),
  };
}
