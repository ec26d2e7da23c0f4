from plugloom.adapters.claude.hooks import SUPPORTS
from tests.claude.ways import ON_HOOKS, READY
from tests.conformance.drivers.claude import Claude


class ClaudeOnHooks(Claude):
    bulk = True
    ready = READY

    def settings(self, box, hook):
        ON_HOOKS.install(box)
        return super().settings(box, hook)

    def support(self, capability):
        return SUPPORTS.get(capability) or super().support(capability)


DRIVER = ClaudeOnHooks()
