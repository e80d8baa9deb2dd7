/** Lets a phone open the page with no network. It keeps the page's own files, and no idea. */

const CACHE = "page";
// On a poor connection, the copy is better than waiting for each of a hundred files in turn.
const TIMEOUT_MILLISECONDS = 2000;
// After one failure, the other files come from the cache at once for this long.
const OFFLINE_MILLISECONDS = 20_000;

// The DOM's types, which the other modules need, do not describe a service worker.
const worker = /** @type {any} */ (self);
let offlineUntil = 0;

/** @param {string} path */
const isPageFile = (path) => path === "/" || path === "/icon.png" || path.startsWith("/static/");

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (/** @type {any} */ event) =>
  event.waitUntil(worker.clients.claim()),
);

// The first load came before this worker, so the page names the files that it used.
worker.addEventListener("message", (/** @type {any} */ event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(event.data.filter(isPageFile))));
});

worker.addEventListener("fetch", (/** @type {any} */ event) => {
  // It is fetched by its path alone, so that text shared into the page reaches no server's log.
  const { pathname } = new URL(event.request.url);
  if (event.request.method === "GET" && isPageFile(pathname))
    event.respondWith(fetchWithFallback(pathname));
  if (event.request.method === "POST" && pathname === "/share")
    event.respondWith(handOverShared(event.request));
});

/**
 * Leaves what the Share menu has posted for the page to take, and opens the page.
 * @param {Request} request
 */
async function handOverShared(request) {
  const cache = await caches.open("shared");
  await cache.put("/share", new Response(await request.formData()));
  return Response.redirect("/?shared=1", 303);
}

/**
 * Returns a file from the network and caches it, or else the cached copy.
 * @param {string} path
 */
async function fetchWithFallback(path) {
  const cache = await caches.open(CACHE);
  const copy = await cache.match(path);
  if (copy && Date.now() < offlineUntil) return copy;
  const signal = copy ? AbortSignal.timeout(TIMEOUT_MILLISECONDS) : null;
  const fresh = await fetch(path, { signal }).catch(() => null);
  if (fresh?.ok) {
    await cache.put(path, fresh.clone());
    return fresh;
  }
  offlineUntil = Date.now() + OFFLINE_MILLISECONDS;
  return copy ?? fresh ?? Response.error();
}
