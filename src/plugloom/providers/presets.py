"""The usual servers at their usual ports, and a look for them on this machine."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from plugloom.providers.errors import ProviderError
from plugloom.providers.probe import probe
from plugloom.providers.provider import Found


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    url: str


PRESETS = (
    Preset("lmstudio", "LM Studio", "http://127.0.0.1:1234/v1"),
    Preset("ollama", "Ollama", "http://127.0.0.1:11434/v1"),
    Preset("unsloth", "Unsloth Studio", "http://127.0.0.1:8888/v1"),
    Preset("llamacpp", "llama.cpp", "http://127.0.0.1:8080/v1"),
    Preset("vllm", "vLLM", "http://127.0.0.1:8000/v1"),
)


@dataclass(frozen=True)
class Discovered:
    preset: Preset
    outcome: Found | ProviderError

    def summary(self) -> dict[str, object]:
        return {**asdict(self.preset), "ok": isinstance(self.outcome, Found), **self.outcome.summary()}


def preset_url(name: str) -> str | None:
    """The address of the preset that a name such as `LM-Studio` or `llama.cpp` means."""
    letters = re.sub(r"[ ._-]", "", name.lower())
    return next((preset.url for preset in PRESETS if letters in (preset.name, f"{preset.name}studio")), None)


async def discover(presets: Sequence[Preset]) -> list[Discovered]:
    """The model servers at these presets, even those that still need a key or a model. No key is sent."""

    async def look(preset: Preset) -> Discovered | None:
        try:
            return Discovered(preset, await probe(preset.url))
        except ProviderError as error:
            if error.cause in ("key-missing", "loading", "no-models"):
                return Discovered(preset, error)
            return None

    return [found for found in await asyncio.gather(*map(look, presets)) if found]
