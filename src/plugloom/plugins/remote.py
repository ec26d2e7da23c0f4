"""The card that asks for the launch flags which the inbox needs. It does nothing else."""

from plugloom import Capability, Plugin


class Remote(Plugin):
    """Let the inbox answer, prompt and interrupt a CLI that must be launched for that, as Codex must."""

    title = "Remote control"
    needs = (Capability.ANSWER,)
    wants = (Capability.PROMPT, Capability.INTERRUPT)
