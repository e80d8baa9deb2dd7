/** Logs in and asks for the ideas, and then starts the dashboard while the app lists them. */

import { refresh } from "./ideas/archive.js";
import { pause } from "./lib/tasks.js";
import { refreshTheme } from "./lib/theme.js";

// On a poor connection, the dashboard is better shown empty than left waiting.
const PATIENCE_MILLISECONDS = 200;

async function start() {
  // Both wait for the login. Drawing the dashboard any sooner would hold them back.
  const themed = refreshTheme();
  refresh();
  await Promise.race([themed, pause(PATIENCE_MILLISECONDS)]);
  await import("./dashboard.js");
}

start();
