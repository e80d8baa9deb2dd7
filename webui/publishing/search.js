/** Search in a published page: by words, and semantic where its server offers embeddings. */

/** @import { PublishedIdea } from "./data.js" */

import { data, IS_SERVED, refetch } from "./data.js";

const MAX_SEMANTIC_MATCHES = 20;
// After this, the search goes by words alone.
const EMBEDDING_TIMEOUT_MILLISECONDS = 5000;

// False once the server has shown that it has no embeddings, so that it is not asked again.
let serverEmbeds = IS_SERVED;

/**
 * Lowers the case and strips accents.
 * @param {string} text
 */
const normalized = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/**
 * Returns the ideas that contain every word, and then those that are semantically close.
 * @param {string} query
 */
export async function search(query) {
  const vector = await embedQuery(query);
  const { ideas, embed } = data();
  const words = normalized(query).split(/\s+/);
  const scored = ideas
    .map((idea) => {
      const { title, text, tags, notes } = idea;
      const body = normalized(
        [title, text, ...tags.map((tag) => `#${tag}`), ...notes.map((note) => note.text)].join(
          "\n",
        ),
      );
      const isExact = words.every((word) => body.includes(word));
      return { key: idea.key, isExact, cosine: vector ? cosine(vector, idea) : 0 };
    })
    .sort((a, b) => b.cosine - a.cosine);
  const semantic = scored
    .filter(({ isExact, cosine }) => vector && !isExact && cosine >= embed.search_threshold)
    .slice(0, MAX_SEMANTIC_MATCHES);
  return {
    uids: [...scored.filter(({ isExact }) => isExact), ...semantic].map(({ key }) => key),
    weak: semantic.filter(({ cosine }) => cosine < embed.weak_threshold).map(({ key }) => key),
    message: vector ? "" : "Searched by words only.",
  };
}

/**
 * Returns the query's embedding from the page's server, or null if it cannot give a fitting one.
 * @param {string} query
 * @returns {Promise<number[] | null>}
 */
async function embedQuery(query) {
  await refetch();
  const { model, dim, query_prefix, available } = data().embed;
  if (!serverEmbeds || !available) return null;
  try {
    const response = await fetch(`${location.origin}/v1/embeddings`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ model, input: [query_prefix + query] }),
      signal: AbortSignal.timeout(EMBEDDING_TIMEOUT_MILLISECONDS),
    });
    serverEmbeds = ![403, 404, 405].includes(response.status);
    const vector = (await response.json()).data[0].embedding;
    return vector.length === dim ? vector : null;
  } catch {
    return null;
  }
}

/**
 * Returns the cosine similarity to an idea's vector, which is published as signed bytes in Base64.
 * @param {number[]} vector
 * @param {PublishedIdea} idea
 */
function cosine(vector, { vec }) {
  if (!vec) return 0;
  const other = Int8Array.from(atob(vec), (byte) => byte.charCodeAt(0));
  const product = vector.reduce((sum, value, at) => sum + value * other[at], 0);
  return product / Math.hypot(...vector) / Math.hypot(...other);
}
