/** The Reminders tab. */

/** @import { Reminder } from "../lib/operations.js" */

import { button, iconButton } from "../components/controls.js";
import { formDialog } from "../components/form-dialog.js";
import { facts, itemPanel, itemRow } from "../components/rows.js";
import { projectName } from "../ideas/archive.js";
import { call } from "../lib/api.js";
import { quoted, save } from "./changes.js";
import { doneButton } from "./parts.js";

const MOMENT = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

export async function reminders() {
  const rows = (await call("reminders")).reminders.map(row);
  const add = button("New reminder", () => edit(), { icon: "plus" });
  return [
    itemPanel("Reminders", rows, "None. In a chat, /ideas-remind sets one for no tokens.", add),
  ];
}

/** @param {Reminder} reminder */
function row(reminder) {
  const { id, text, due, about, project } = reminder;
  const moment = dueText(due, about);
  return itemRow(
    {
      key: id,
      icon: "clock",
      title: text,
      lines: [facts(moment, project && projectName(project))],
    },
    iconButton("pencil", "Edit", () => edit(reminder)),
    doneButton(reminder),
  );
}

/**
 * Says when a reminder is due: at a time, on a topic, or in the next session.
 * @param {string | null} due
 * @param {string[]} about
 */
function dueText(due, about) {
  if (!due) return about.length ? `When ${about.join(" or ")} comes up` : "Next session";
  const moment = MOMENT.format(new Date(due));
  return Date.parse(due) < Date.now() ? `Due since ${moment}` : moment;
}

/**
 * Opens the form for a reminder, or without one for a new reminder.
 * @param {Reminder} [reminder]
 */
function edit(reminder) {
  const fields = /** @type {const} */ ([
    { name: "text", label: "Remind me to", value: reminder?.text },
    {
      name: "when",
      label: reminder ? "When, if that changes" : "When",
      hint: "tomorrow, in 3 days, next session, when we work on auth",
    },
  ]);
  const load = async () => {
    const latest = (await call("reminders")).reminders.find(({ id }) => id === reminder?.id);
    return latest && { text: latest.text };
  };
  formDialog(
    reminder ? "Edit the reminder" : "New reminder",
    fields,
    (values) =>
      save(
        (caller) => call("remind", { ...values, replaces: reminder?.id, caller }),
        ({ reminders: [{ text, due, about }] }) => `Saved ${quoted(text)} · ${dueText(due, about)}`,
      ),
    reminder && {
      editing: { key: reminder.id, load },
      subject: {
        key: reminder.id,
        name: facts(reminder.text, dueText(reminder.due, reminder.about)),
      },
    },
  );
}
