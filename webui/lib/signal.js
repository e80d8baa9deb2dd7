/**
 * A value that notifies its watchers when it is replaced.
 * @template T
 */
export class Signal {
  /** @type {Set<() => void>} */
  watchers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const watcher of this.watchers) watcher();
  }
}

/**
 * Runs `effect` now, and whenever one of `signals` changes.
 * @param {{watchers: Set<() => void>}[]} signals
 * @param {() => void} effect
 * @param {AbortSignal} [until]
 */
export function watch(signals, effect, until) {
  effect();
  for (const { watchers } of signals) {
    watchers.add(effect);
    until?.addEventListener("abort", () => watchers.delete(effect));
  }
}
