"""All that a user's program can rely on, a line for each thing."""

import click

from ideamine.base.home import Home
from ideamine.base.setting_table import SETTINGS
from ideamine.cli.main import program
from ideamine.cli.topics import commands_by_topic
from ideamine.integrations.skills import all_skills
from ideamine.mcp.tools import list_tools
from ideamine.owner import Owner
from ideamine.web import openapi, routes
from ideamine.web.logins import Logins

REQUIRES = " requires "


def offered():
    return sorted({*_commands(), *_tools(), *_operations(), *_routes(), *_settings()})


def broken_promises(released, present):
    """What has gone, and what has become required of something that was released."""
    released, present = set(released), set(present)
    gone = {line for line in released - present if REQUIRES not in line}
    demanded = {line for line in present - released if line.partition(REQUIRES)[0] in released}
    return sorted(gone | demanded)


def _commands():
    yield from (f"slash /{skill.name}" for skill in all_skills())
    yield from _command("command ideamine", program)
    for commands in commands_by_topic().values():
        for name, command in commands.items():
            yield from _command(f"command {name}", command)


def _command(path, command):
    yield path
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        is_argument = each in arguments
        names = [f"argument {arguments.index(each) + 1}"] if is_argument else each.opts
        for name in (*names, *each.secondary_opts):
            yield f"{path} {name}"
            yield from (f"{path} {name} = {c}" for c in getattr(each.type, "choices", ()))
        if each.required:
            yield f"{path}{REQUIRES}{names[0]}"
    for name, child in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", child)


def _tools():
    for tool in list_tools()["tools"]:
        yield from _arguments(f"tool {tool['name']}", tool["inputSchema"])


def _operations():
    api = openapi.description()
    for path, methods in api["paths"].items():
        if methods["post"]["x-internal"]:
            continue
        given, reply = (
            part["content"]["application/json"]["schema"]
            for part in (methods["post"]["requestBody"], methods["post"]["responses"]["200"])
        )
        yield from _arguments(f"POST {path}", given)
        fields = api["components"]["schemas"][reply["$ref"].rpartition("/")[2]]["properties"]
        yield from (f"POST {path} gives {name}" for name in fields if name != "message")


def _arguments(path, schema):
    yield path
    yield from (f"{path}{REQUIRES}{name}" for name in schema.get("required", ()))
    for name, each in schema["properties"].items():
        for shape in each.get("anyOf", [each]) if name != "caller" else ():
            kinds = kind if isinstance(kind := shape.get("type", "object"), list) else [kind]
            yield from (f"{path} takes {name}: {value}" for value in shape.get("enum", kinds))


def _routes():
    with Owner(home := Home.locate(), "serve") as owner:
        flask = routes.create(owner.app, Logins(home, "token"))
    for rule in flask.url_map.iter_rules():
        yield from (f"{method} {rule}" for method in rule.methods & {"GET", "POST"})


def _settings():
    for key, setting in SETTINGS.items():
        yield f"setting {key}"
        yield from (f"setting {key} = {choice}" for choice in setting.choices)
