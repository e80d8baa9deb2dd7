/** Applies the light or dark theme. */

import { call, ignoreFailure } from "./api.js";

/** @param {string} theme `system`, `light` or `dark`. */
export function applyTheme(theme) {
  document.documentElement.dataset.theme = theme;
}

/** Fetches the theme setting and applies it. */
export async function refreshTheme() {
  const reply = await call("config", { key: "theme" }).catch(ignoreFailure);
  if (reply) applyTheme(reply.settings[0].value);
}
