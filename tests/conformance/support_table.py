"""The generated part of docs/clis.md. `script/support-table` writes it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points

from plugloom import Capability, adapters
from plugloom.adapters.common.base import Adapter
from tests.rig import ROOT

from .driver import drivers

PAGE = ROOT / "docs/clis.md"
MARK = "<!-- script/support-table writes the rest of this page from the adapters. -->"
WORDS = {"live": "live", "partly": "partly", "launch": "restart", "no": "–"}
APIS = {"chat": "chat", "responses": "Responses", "messages": "Messages"}


@dataclass
class Cli:
    title: str
    page: str
    adapter: Adapter
    support: Callable

    @property
    def label(self):
        linked = (ROOT / f"docs/clis/{self.page}.md").exists()
        label = f"[{self.title}](clis/{self.page}.md)" if linked else self.title
        return label if self.adapter.tested else f"{label} (untested)"

    def word_for(self, plugin):
        needs = {self.support(capability).level for capability in plugin.needs}
        wants = {self.support(capability).level for capability in plugin.wants}
        if plugin.sends_conversation:  # with no provider set, it has to fork the conversation
            wants.add(self.support(Capability.ASK).level)
        worst = next((level for level in ("no", "launch") if level in needs), None)
        return WORDS[worst or ("live" if needs | wants == {"live"} else "partly")]


def clis():
    """Each adapter, followed by any second way in which it runs its CLI."""
    for adapter in sorted(adapters.every(), key=lambda adapter: adapter.title.lower()):
        yield Cli(adapter.title, adapter.name, adapter, adapter.support)
        for name, driver in drivers().items():
            if driver.cli == adapter.name != name:
                title = f"{adapter.title} on {name.partition('_')[2]}"
                yield Cli(title, name.replace("_", "-"), adapter, driver.support)


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def cards(hosts):
    plugins = {
        point.name: point.load() for point in entry_points(group="plugloom.plugins") if point.dist.name == "plugloom"
    }
    return table(["CLI", *plugins], ([cli.label, *map(cli.word_for, plugins.values())] for cli in hosts))


def capabilities(hosts):
    rows = ([cli.label, *(WORDS[cli.support(one).level] for one in Capability)] for cli in hosts)
    return table(["CLI", *(f"`{one}`" for one in Capability)], rows)


def limits(hosts):
    def notes(cli):
        supports = ((one, cli.support(one)) for one in Capability)
        return ([cli.title, f"`{one}`", said.note] for one, said in supports if said.note and said.level != "no")

    return table(["CLI", "capability", "limit"], (row for cli in hosts if cli.adapter.tested for row in notes(cli)))


def launching(every):
    def row(cli):
        adapter = cli.adapter
        servers = ", ".join(APIS[api] for api in adapter.apis) or adapter.no_provider
        restarts = "–" if adapter.resume([], "id") is None else "yes"
        dangerous = WORDS[cli.support(Capability.APPROVE).level]
        return [cli.label, f"`{adapter.name}`", adapter.tested or "–", dangerous, restarts, servers]

    header = ["CLI", "`plugloom …`", "tested version", "dangerous mode", "restart", "APIs of your own model server"]
    return table(header, (row(cli) for cli in every if cli.page == cli.adapter.name))


def page():
    every = list(clis())
    hosts = [cli for cli in every if cli.support(Capability.EVENTS).level != "no"]
    sections = {
        "Cards": cards(hosts),
        "Capabilities": capabilities(hosts),
        "Limits": limits(hosts),
        "Launching": launching(every),
    }
    written = PAGE.read_text().partition(MARK)[0] + MARK
    return "\n\n".join([written, *(f"## {title}\n\n{text}" for title, text in sections.items())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
