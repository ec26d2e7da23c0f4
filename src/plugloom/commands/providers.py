"""`plugloom providers …`"""

import asyncio
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from plugloom import adapters
from plugloom.host import callers
from plugloom.host.changes import record_locally
from plugloom.launch.client import HostError, control
from plugloom.providers import keys, manage, presets, registry, routing
from plugloom.providers.errors import Cause, ProviderError
from plugloom.providers.provider import TITLES, Found, Provider

from .output import AsJson, print_json

app = typer.Typer(help="Your own model servers, for `plugloom run --provider`.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]
_PRESETS = ", ".join(preset.name for preset in presets.PRESETS)
_MOST_MODELS = 12
_FLAGS: dict[tuple[Cause, str | None], str] = {
    ("exists", "name"): "Or pass --replace, which forgets that server's key and models.",
    ("key-missing", "key"): "Name the variable that holds it with --key-env VAR.",
    ("no-keyring", "key"): "That is what --key-env VAR does.",
    ("no-models", "models"): "--model M names one.",
}


@app.command()
def add(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL", help=f"An address, or a preset: {_PRESETS}.")] = "",
    key_env: Annotated[
        str | None, typer.Option(metavar="VAR", help="The environment variable that holds the key.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M", help="A model that the server does not list. Repeatable.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let NAME point at another server.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test a model server, and save it if it passes. If NAME is a preset, URL may be left out."""
    callers.require_person("add a provider")
    if not url and not presets.preset_url(name):
        raise ProviderError(f"Give a name and an address, as in `add lab localhost:8080`, or a preset: {_PRESETS}.")

    def attempt(key: str | None) -> Provider:
        return asyncio.run(manage.add(name, url or name, key=key, key_env=key_env, models=model or (), replace=replace))

    before = registry.load().get(name)
    with _naming_flags():
        try:
            provider = attempt(None)
        except ProviderError as error:
            if error.cause not in ("key-missing", "key-wrong") or error.field != "key" or not sys.stdin.isatty():
                raise
            provider = attempt(_ask_for_key(error))
    record_locally(provider.name, "provider added", provider.url)
    if before and (lost := _lost(before, provider)):
        typer.echo(f"{name} no longer has {' or '.join(lost)}.", err=True)
    _report(provider, f"Saved {name}.", as_json)
    if not as_json and (clis := routing.clis_for(provider)):
        typer.echo(f"\nTry: plugloom run --provider {name} {'claude' if 'claude' in clis else clis[0]}")


@app.command()
def test(name: Name, as_json: AsJson = False) -> None:
    """Test a provider again, and bring its APIs and models up to date. No model gets loaded."""
    _report(asyncio.run(manage.retest(name)), f"{name} works.", as_json)


@app.command()
def ls(
    cli: Annotated[str | None, typer.Option(help="Only those that this CLI can use.")] = None, as_json: AsJson = False
) -> None:
    """List the saved providers, as they were at their last test."""
    saved = list(registry.load().values())
    objections = {it.name: routing.objection(it, adapters.find(cli)) if cli else None for it in saved}
    shown = [provider for provider in saved if not objections[provider.name]]
    if as_json:
        print_json([routing.listing(provider) for provider in shown])
        return
    for provider in shown:
        _show(provider.name, provider)
    for objection in dict.fromkeys(filter(None, objections.values())):
        typer.echo(objection)
    if not saved:
        typer.echo("No providers yet. Try `plugloom providers discover`, or `plugloom providers add NAME URL`.")


@app.command()
def rm(name: Name) -> None:
    """Forget a provider and its key, and name who still uses it."""
    callers.require_person("remove a provider")
    provider = registry.get(name)
    if warning := manage.remove(name, _users(name)):
        typer.echo(warning, err=True)
    record_locally(name, "provider removed", provider.url)
    typer.echo(f"Removed {name}.")


@app.command()
def discover(as_json: AsJson = False) -> None:
    """Look for LM Studio, Ollama, Unsloth Studio, llama.cpp and vLLM at their usual ports on this machine."""
    servers = asyncio.run(presets.discover(presets.PRESETS))
    if as_json:
        print_json([server.summary() for server in servers])
        return
    for server in servers:
        heading = f"At the port of {server.preset.title}:"
        if isinstance(server.outcome, Found):
            _show(heading, server.outcome)
        else:
            _rows(heading, {"problem": str(server.outcome)})
        typer.echo(f"  Add it: plugloom providers add {server.preset.name}")
    if not servers:
        _rows("No model server answers at:", {preset.name: preset.url for preset in presets.PRESETS})


@contextmanager
def _naming_flags() -> Iterator[None]:
    """Add the flag that mends a refusal."""
    try:
        yield
    except ProviderError as error:
        if advice := _FLAGS.get((error.cause, error.field)):
            raise ProviderError(f"{error} {advice}", error.cause) from None
        raise


def _lost(before: Provider, after: Provider) -> list[str]:
    lost = [f"the model {model}" for model in before.unlisted if model not in after.unlisted]
    if before.key_env and before.key_env != after.key_env:
        lost.append(f"its key from ${before.key_env}")
    if before.key_stored and not after.key_stored:
        lost.append("its key in the keyring")
    return lost


def _users(name: str) -> list[str]:
    try:
        return list(control("GET", f"/v1/providers/{name}/users"))
    except HostError as error:
        typer.echo(f"Who uses {name} is not known. {error}", err=True)
        return []


def _ask_for_key(demand: ProviderError) -> str:
    typer.echo(demand, err=True)
    keys.require_keyring()
    return str(typer.prompt("Key (hidden, kept in your keyring)", hide_input=True, err=True))


def _report(provider: Provider, heading: str, as_json: bool) -> None:
    if as_json:
        print_json(routing.listing(provider))
    else:
        _show(heading, provider)


def _show(heading: str, server: Found) -> None:
    models = [f"{model.id} ({model.context:,} tokens)" if model.context else model.id for model in server.models]
    if len(models) > _MOST_MODELS:
        models[_MOST_MODELS:] = [f"and {len(models) - _MOST_MODELS} more (see --json)"]
    rows = {"address": server.url, "APIs": ", ".join(TITLES[api] for api in server.apis), "models": ", ".join(models)}
    if isinstance(server, Provider):
        rows["key"] = {"env": f"from ${server.key_env}", "keyring": "in the keyring", "none": "none"}[server.key_source]
    _rows(heading, rows | {"CLIs": ", ".join(routing.clis_for(server))})


def _rows(heading: str, rows: dict[str, str]) -> None:
    typer.secho(heading, bold=True)
    wrapper = textwrap.TextWrapper(shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False)
    for label, text in rows.items():
        wrapper.initial_indent, wrapper.subsequent_indent = f"  {label:<9}", " " * 11
        typer.echo(wrapper.fill(text))
