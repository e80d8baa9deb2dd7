/** The values of the settings, kept current while the Settings page is open. */

/** @import { Row } from "../components/page.js" */
/** @import { SettingValue } from "../lib/operations.js" */

import { toast } from "../components/toast.js";
import { refreshStatus } from "../ideas/archive.js";
import { asApiError, call } from "../lib/api.js";
import { Signal, watch } from "../lib/signal.js";
import { queue } from "../lib/tasks.js";
import { applyTheme } from "../lib/theme.js";
import { refreshOffered } from "../models/actions.js";
import { changed, furtherLines, undoOf } from "./parts.js";

export const values = new Signal(/** @type {SettingValue[]} */ ([]));

// A list that was asked for before a save must not arrive after it, and show the old value.
const inTurn = queue();

export const loadValues = () =>
  inTurn(async () => {
    const { settings } = await call("config");
    if (JSON.stringify(settings) !== JSON.stringify(values.value)) values.set(settings);
    applyTheme(settings.find(({ key }) => key === "theme")?.value ?? "system");
  });

/**
 * Calls `draw` with a setting's value now, and whenever that has changed.
 * @param {SettingValue} setting
 * @param {(current: SettingValue) => void} draw
 * @param {AbortSignal} until
 */
export function follow(setting, draw, until) {
  watch(
    [values],
    () => draw(values.value.find(({ key }) => key === setting.key) ?? setting),
    until,
  );
}

/**
 * Stores a value, and shows the outcome in a row. An empty one restores the default.
 * @param {Row} row
 * @param {string} key
 * @param {string} value
 * @param {string} [done]
 * @returns {Promise<boolean>} Whether it worked.
 */
export function saveValue(row, key, value, done = value ? "Saved" : "Back to the default") {
  return row.attemptInTurn(async () => {
    try {
      const reply = await inTurn(() => call("config", { key, value }));
      await afterChange();
      const message = [done, furtherLines(reply.message).report].filter(Boolean).join(". ");
      return changed(row, message, undoOf(reply, afterChange));
    } catch (error) {
      // Leaving a field saves it, and that may have been a click on another tab.
      if (!row.element.isConnected) toast(asApiError(error).message, { isError: true });
      throw error;
    }
  });
}

function afterChange() {
  refreshStatus();
  refreshOffered();
  return loadValues();
}
