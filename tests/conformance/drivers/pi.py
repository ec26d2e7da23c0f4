from tests.conformance.driver import Driver

OWN_EXTENSION = """
export default (pi) => pi.on("tool_result", async ({ toolName }) => {
  if (toolName === "bash") await pi.exec("%s", []);
});
"""


class Pi(Driver):
    cli = "pi"
    denies = False
    resumed = "(auto)"
    quit = "/quit"

    def settings(self, box, hook):
        box.write(box.home / ".pi/agent/extensions/own.js", OWN_EXTENSION % hook)
        return {"compaction": {"keepRecentTokens": 1}}  # or `/compact` finds a short conversation too small


DRIVER = Pi()
