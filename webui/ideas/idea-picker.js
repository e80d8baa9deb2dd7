/** A picker that finds ideas: by title or number at once, and by semantic search a moment later. */

/** @import { Option } from "../components/option-list.js" */
/** @import { Card } from "../lib/api-types.js" */

import { moreOption, pick } from "../components/picker.js";
import { call, ignoreFailure } from "../lib/api.js";
import { allCards } from "./archive.js";
import { titleMatcher } from "./shown.js";

// For each of the two searches, which leaves room in the picker for other options.
const MAX_IDEAS = 15;

/**
 * Opens the picker. `above` and `below` add other options, and `admits` filters the ideas.
 * @param {string} label
 * @param {(card: Card) => unknown} choose
 * @param {{above?: (typed: string) => Option[], below?: (typed: string) => Promise<Option[]>, admits?: (card: Card) => boolean}} [options]
 */
export function pickIdea(
  label,
  choose,
  { above = () => [], below = async () => [], admits = () => true } = {},
) {
  /** @param {Card} card @returns {Option} */
  const option = (card, isWeak = false) => ({
    label: card.title,
    icon: card.lane,
    detail: `${isWeak ? "weak match · " : ""}#${card.id}`,
    choose: () => choose(card),
  });

  /** @param {string} typed */
  function byTitle(typed) {
    const id = Number(typed.replace(/^#/, ""));
    return (typed ? allCards() : [])
      .filter(titleMatcher(typed))
      .filter(admits)
      .sort((a, b) => Number(b.id === id) - Number(a.id === id));
  }

  let limit = MAX_IDEAS;

  /** @param {string} typed */
  function titleOptions(typed) {
    const cards = byTitle(typed);
    const options = cards.slice(0, limit).map((card) => option(card));
    if (cards.length > limit) options.push(moreOption(limit, cards.length, () => (limit *= 2)));
    return options;
  }

  /**
   * Returns the server's matches, without those that are already listed by title.
   * @param {string} query
   */
  async function bySearch(query) {
    if (/^#?\d+$/.test(query)) return [];
    const reply = await call("matches", { query, limit: MAX_IDEAS }).catch(ignoreFailure);
    const { uids = [], weak = [] } = reply ?? {};
    const listed = new Set(byTitle(query));
    return allCards()
      .filter((card) => uids.includes(card.uid) && admits(card) && !listed.has(card))
      .sort((a, b) => uids.indexOf(a.uid) - uids.indexOf(b.uid))
      .map((card) => option(card, weak.includes(card.uid)));
  }

  const whenEmpty = "Type a few words of an idea, or its number.";
  pick(
    label,
    (typed) => [...above(typed), ...titleOptions(typed)],
    whenEmpty,
    async (typed) => (await Promise.all([bySearch(typed), below(typed)])).flat(),
  );
}
