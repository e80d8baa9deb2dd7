/** Search in a published page: by words, and by meaning where its server embeds. */

/** @import { PublishedIdea } from "./data.js" */

import { data, IS_SERVED, refetch } from "./data.js";

const MOST_BY_MEANING = 20;
const PATIENCE_MILLISECONDS = 5000;

let serverEmbeds = IS_SERVED;

/** @param {string} text */
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** @param {string} query */
export async function search(query) {
  const vector = await embedded(query);
  const { ideas, embed } = data();
  const words = folded(query).split(/\s+/);
  const scored = ideas
    .map((idea) => {
      const { title, text, tags, notes } = idea;
      const body = folded(
        [title, text, ...tags.map((tag) => `#${tag}`), ...notes.map((note) => note.text)].join(
          "\n",
        ),
      );
      const isExact = words.every((word) => body.includes(word));
      return { key: idea.key, isExact, cosine: vector ? cosine(vector, idea) : 0 };
    })
    .sort((a, b) => b.cosine - a.cosine);
  const byMeaning = scored
    .filter(({ isExact, cosine }) => vector && !isExact && cosine >= embed.search_threshold)
    .slice(0, MOST_BY_MEANING);
  return {
    uids: [...scored.filter(({ isExact }) => isExact), ...byMeaning].map(({ key }) => key),
    weak: byMeaning.filter(({ cosine }) => cosine < embed.weak_threshold).map(({ key }) => key),
    message: vector ? "" : "Searched by words only.",
  };
}

/** @param {string} query @returns {Promise<number[] | null>} */
async function embedded(query) {
  await refetch();
  const { model, dim, query_prefix, available } = data().embed;
  if (!serverEmbeds || !available) return null;
  try {
    const response = await fetch(`${location.origin}/v1/embeddings`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ model, input: [query_prefix + query] }),
      signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
    });
    serverEmbeds = ![403, 404, 405].includes(response.status);
    const vector = (await response.json()).data[0].embedding;
    return vector.length === dim ? vector : null;
  } catch {
    return null;
  }
}

/** @param {number[]} vector @param {PublishedIdea} idea */
function cosine(vector, { vec }) {
  if (!vec) return 0;
  const other = Int8Array.from(atob(vec), (byte) => byte.charCodeAt(0));
  const product = vector.reduce((sum, value, at) => sum + value * other[at], 0);
  return product / Math.hypot(...vector) / Math.hypot(...other);
}
