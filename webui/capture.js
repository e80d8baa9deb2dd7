/** The capture box. The tray loads it once, and then only shows and hides its window. */

import { Composer } from "./ideas/composer/composer.js";
import { call, ignoreFailure } from "./lib/api.js";
import { onReturn } from "./lib/outage.js";
import { ignoreRepeatedPresses } from "./lib/presses.js";
import { refreshTheme } from "./lib/theme.js";
import { receiveFiles } from "./lib/window-files.js";

const composer = new Composer({
  source: "box",
  onClose: () => call("hide_capture").catch(ignoreFailure),
  onLateFailure: () => call("show", { window: "capture" }).catch(ignoreFailure),
});

/** Focuses the composer and catches up with the theme each time the box is shown. */
function wake() {
  composer.activate();
  refreshTheme();
}

document.querySelector("main")?.append(composer.element);
addEventListener("focus", wake);
addEventListener("hashchange", wake);
onReturn(wake);
// A click beside the text must not leave the keys with nowhere to go.
addEventListener("mousedown", (event) => {
  if (!(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
});
ignoreRepeatedPresses();
receiveFiles();
wake();
