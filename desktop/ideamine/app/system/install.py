"""Connecting to Claude Code, in place of the Node plugin if that is there, and to other clients."""

from collections.abc import Sequence
from dataclasses import dataclass

from ideamine.app.context import App
from ideamine.app.interop import node_hub
from ideamine.app.operation import Reply, operation
from ideamine.base.caller import Caller
from ideamine.base.errors import Conflict, InvalidInput
from ideamine.integrations import autostart, claude_plugin, marked_blocks, mcp_clients, skills
from ideamine.integrations.claude_config import ClaudeConfig
from ideamine.interop.node_plugin import installation


@dataclass(frozen=True)
class OtherClient:
    key: str
    name: str
    registered: bool


@dataclass(frozen=True, kw_only=True)
class Connection(Reply):
    state: claude_plugin.State
    folder: str
    node_plugin: bool
    """Whether the Node plugin is on, so that `install` needs `switch`."""
    tools_allowed: bool
    tools: list[str]
    """Those that `allow_tools` lets Claude use unasked."""
    tools_description: str
    """What that means, for the user who has to decide."""
    clients: list[OtherClient]
    """The other MCP clients that were found on this machine."""


@operation(uses_archive=False, internal=True, runs="in_command")
def connection(app: App, caller: Caller) -> Connection:
    """Whether Claude Code has our plugin, and which other clients have our MCP server."""
    return _connection(app, [])


@operation(uses_archive=False, runs="in_command")
def install(
    app: App,
    caller: Caller,
    *,
    switch: bool = False,
    allow_tools: bool = False,
    clients: Sequence[str] = (),
    dry_run: bool = False,
) -> Connection:
    """Write our plugin into Claude Code's folder, and register with the `clients` named.

    `switch` turns the Node plugin off. `allow_tools` spares the user a question for each use of
    the tools that the reply lists. None of them erases anything or calls a model.
    """
    config, others = ClaudeConfig.locate(), _clients_named(clients)
    listed = installation.listings(config)
    wanted = skills.ALLOW_RULES if allow_tools else ()
    allowing = [rule for rule in wanted if rule not in config.allowed_tools()]
    for obstacle in installation.hooks_out_of_reach(config):
        raise Conflict(obstacle)
    claude_plugin.check_folder_is_ours(config)
    lines = []
    for client in list(others):
        try:
            client.check()
        except Conflict as obstacle:
            if "all" not in clients:
                raise
            others.remove(client)
            lines.append(f"! {obstacle}")
    if dry_run:
        lines += [f"Would write {config.plugin_folder / n}" for n in claude_plugin.files(app.home)]
        lines += [
            f"Would turn off {plugin}, stop its server and take in its outbox" for plugin in listed
        ]
        lines += [f"Would allow {tool} in {config.settings_path}" for tool in allowing]
        lines += [f"Would write {path}" for path in [autostart.launcher()] if path]
        return _connection(app, lines + [f"Would change {client.path}" for client in others])
    if installation.is_on(config) and not switch:
        raise Conflict(
            "The Node plugin is on, and two hooks would save every idea twice. Run "
            "`ideamine install --switch` to turn it off; its ideas and settings are kept."
        )
    # Noted before it happens, so that `uninstall` can take back an install that was cut short.
    unlisting = listed | claude_plugin.from_marketplace(config)
    claude_plugin.begin(config, app.home, unlisting=unlisting, allowing=allowing)
    config.change(unlist=unlisting, allow=allowing, backups=app.home.backups)
    if listed:
        lines.append(f"Turned off the Node plugin ({', '.join(listed)}).")
        if installation.stop_server(int(app.settings.get("serve_port"))):
            lines.append("Stopped its server.")
    claude_plugin.withdraw_old_permissions(config, app.home)
    claude_plugin.write(config, app.home)
    autostart.add_launcher(app.home)
    if switch or listed:
        lines += node_hub.take_in_outbox(app)
    for client in others:
        client.register(app.home)
        lines.append(f"Registered with {client.name}: {client.path}")
    if allow_tools:
        lines.append(f"Allowed {', '.join(skills.ALLOWED_TOOLS)}.")
        lines.append(skills.ALLOWED_TOOLS_DESCRIPTION)
    lines.append(f"Connected to Claude Code: {config.plugin_folder}")
    lines.append("Restart open chats, then try: /idea my first idea")
    return _connection(app, lines)


@operation(uses_archive=False)
def register(app: App, caller: Caller, *, client: str, on: bool = True) -> Connection:
    """Add our MCP server to another client's settings, or take it out."""
    if client == "all":
        raise InvalidInput("Name one client.")
    (other,) = _clients_named([client])
    if on:
        other.check()
        other.register(app.home)
    elif other.is_registered:
        other.unregister(app.home)
    return _connection(app, [f"Changed {other.path}. Restart {other.name}."])


@operation(uses_archive=False, runs="in_command")
def uninstall(app: App, caller: Caller, *, everywhere: bool = False) -> Connection:
    """Take our plugin out of Claude Code, and put its settings back. `everywhere` adds the rest."""
    config, lines = ClaudeConfig.locate(), []
    if receipt := claude_plugin.receipt(config):
        config.change_back(
            relist=receipt.unlisted, disallow=receipt.allowed, backups=app.home.backups
        )
        claude_plugin.remove(config, receipt)
        lines.append(f"Removed {config.plugin_folder}")
        lines += [f"The plugin {plugin} is as it was." for plugin in receipt.unlisted]
    if everywhere:
        autostart.remove_launcher()
        for file, block in marked_blocks.written(app.home):
            marked_blocks.write(app.home, file, block, "")
            lines.append(f"Took our {block} block out of {file}.")
    for client in mcp_clients.known() if everywhere else ():
        if client.is_registered:
            client.unregister(app.home)
            lines.append(f"Unregistered from {client.name}.")
    return _connection(app, lines or ["Claude Code was not connected."])


def _clients_named(keys: Sequence[str]) -> list[mcp_clients.McpClient]:
    known = {client.key: client for client in mcp_clients.known()}
    if "all" in keys:
        return [client for client in known.values() if client.is_installed]
    if unknown := set(keys) - known.keys():
        raise InvalidInput(f"{min(unknown)!r} is not one of {', '.join(known)} or all.")
    return [known[key] for key in keys]


def _connection(app: App, lines: list[str]) -> Connection:
    config = ClaudeConfig.locate()
    return Connection(
        state=claude_plugin.state(config, app.home),
        folder=str(config.plugin_folder),
        node_plugin=installation.is_on(config),
        tools_allowed=set(skills.ALLOW_RULES) <= set(config.allowed_tools()),
        tools=list(skills.ALLOWED_TOOLS),
        tools_description=skills.ALLOWED_TOOLS_DESCRIPTION,
        clients=[
            OtherClient(client.key, client.name, client.is_registered)
            for client in mcp_clients.known()
            if client.is_installed
        ],
        message="\n".join(lines),
    )
