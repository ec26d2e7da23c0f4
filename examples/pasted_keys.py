from plugloom import Block, Capability, Plugin, Prompted, mask_secrets


class PastedKeys(Plugin):
    """Hold back a prompt that seems to hold a key or a password. Sending it again lets it through."""

    needs = (Capability.EVENTS, Capability.BLOCK)
    _held = ""  # not in self.state, which is written to disk

    def prompted(self, event: Prompted) -> Block | None:
        if not event.by_person:
            return None
        held, self._held = self._held, ""
        if event.text == held or mask_secrets(event.text) == event.text:
            return None
        self._held = event.text
        return Block("This seems to hold a secret. Send it again if the model should see it.")
