// /jot: /idea, but also while Claude is working. A Claude Code without mods ignores this file.

// `ideamine install` puts the hook's command here.
const HOOK = [];
const OURS = /^\s*(<pasted_content[^>]*>\s*)?(\[Image #\d+\]\s*)*\/(ideamine:)?ideas?\b/;

export const register = (on) => {
  // A command of a mod is not given its images. The hook takes those that were stored since this.
  let lastSent = Date.now();

  on("session.start", async ($, event, next) => {
    await $.command.register({
      name: "jot",
      description: "Save an idea at once, even while Claude is working (no tokens)",
      argumentHint: "TEXT",
      immediate: true,
    });
    return next(event);
  });

  on("command.run", { command: "jot" }, async ($, event) => {
    const stdin = JSON.stringify({
      hook_event_name: "UserPromptSubmit",
      session_id: await $.session.id(),
      cwd: await $.session.cwd(),
      prompt: `/idea ${event.args}`,
      pasted_after: lastSent / 1000,
    });
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code's own placeholder
    const command = HOOK.map((word) => word.replace("${CLAUDE_PLUGIN_ROOT}", () => $.plugin.root));
    const reply = await $.process
      .run(command, { stdin })
      .then(({ stdout }) => JSON.parse(stdout).reason)
      .catch(() => null);
    lastSent = Date.now();
    const failure = `Not saved. Run \`ideamine doctor\`. Your idea was: ${event.args}`;
    for (const line of (reply ?? failure).split("\n")) $.ui.log(line);
    // Any text that is returned would reach the model.
    return {};
  });

  // Once any mod is loaded, Claude Code puts a command that our hook answered back in the input.
  on("prompt.submit", async ($, event, next) => {
    const result = await next(event);
    lastSent = Date.now();
    const clear = async (tries) => {
      const { text } = await $.prompt.read();
      const isPutBack = text.trim() === event.text.trim() || text.includes("[Pasted text #");
      if (isPutBack) await $.prompt.fill({ text: "" });
      else if (!text && tries) $.clock.after(40, () => clear(tries - 1));
    };
    if (result?.drop && OURS.test(event.text)) $.clock.after(10, () => clear(10));
    return result;
  });
};
