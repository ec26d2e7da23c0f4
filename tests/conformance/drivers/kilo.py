from tests.conformance.drivers.opencode import OpenCode


class Kilo(OpenCode):
    cli = "kilo"
    bulk = True


DRIVER = Kilo()
