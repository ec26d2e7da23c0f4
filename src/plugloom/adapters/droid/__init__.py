"""Factory's Droid. It takes hooks and models for one launch from a settings file."""

import json
from collections.abc import Mapping
from typing import ClassVar

from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import BASICS, Adapter, Command, Json, Launch
from plugloom.adapters.common.files import items, section
from plugloom.adapters.common.hooks.commands import hook_table, install_client
from plugloom.adapters.common.hooks.supports import FLAG_APPROVES
from plugloom.adapters.common.providers import KEY_VAR
from plugloom.adapters.common.shells import hiding_at_startup
from plugloom.adapters.common.small import own_config
from plugloom.model.capabilities import LIVE, Capability, Support

from . import provider
from .link import DroidLink
from .transcript import DroidReader

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Notification", "Stop")


class Droid(Adapter):
    name, title, tested = "droid", "Droid", "0.225.2"
    install = "npm install -g @factory/cli"
    apis = ("chat", "messages", "responses")
    model_flags = ()
    subcommands = ("daemon", "search", "find", "update", "mcp", "plugin", "computer", "doctor", "help")
    session_commands = ("exec", "resume")
    grammar = Grammar(
        one=(
            *("--settings", "--append-system-prompt", "--append-system-prompt-file", "--fork", "--cwd", "--auto"),
            *provider.MODEL_FLAGS,
        ),
        optional=("-r", "--resume", "-w", "--worktree"),
    )
    resumes = ("--resume", "-r", "--last", "--fork")
    elsewhere = ("--cwd", "--worktree", "-w")
    link_type = DroidLink
    transcript_reader = DroidReader
    supports: ClassVar = {
        **BASICS,
        Capability.TELL: Support("live", "Text about a failed call comes with the next result or prompt."),
        Capability.APPROVE: FLAG_APPROVES,
        Capability.SUBAGENTS: LIVE,
    }

    def prepare(self, launch: Launch) -> Command:
        given = self.grammar.values(launch.args, "--settings")
        settings = own_config(launch.cwd / given[-1], json.loads) if given else {}
        settings["hooks"] = _with_our_hooks(launch, section(settings, "hooks"))
        command = Command(self.grammar.without(launch.args, "--settings"))
        if launch.route:
            settings |= provider.settings_for(launch.route, settings)
            args = self.grammar.without(command.args, *provider.MODEL_FLAGS)
            command = Command(args, hiding_at_startup(launch, KEY_VAR), [KEY_VAR])
        if Capability.APPROVE in launch.wanted:
            command.args = self._unasked(command.args)
        command.args = ["--settings", str(launch.write("droid.json", settings)), *command.args]
        return command

    def _unasked(self, args: list[str]) -> list[str]:
        args = self.grammar.without(args, "--auto", "--skip-permissions-unsafe")
        if self.grammar.first_word(args) != "exec":
            return ["--auto", "high", *args]  # the most that its terminal interface allows
        args.insert(args.index("exec") + 1, "--skip-permissions-unsafe")
        return args


def _with_our_hooks(launch: Launch, own: Mapping[str, object]) -> Json:
    install_client(launch, {})
    ours = hook_table(launch, _EVENTS)
    return {**own, **{event: [*groups, *items(own.get(event))] for event, groups in ours.items()}}


ADAPTER = Droid()
