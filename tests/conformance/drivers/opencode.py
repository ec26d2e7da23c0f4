from tests.conformance.driver import ALLOWED, DENIED, Driver

OWN_PLUGIN = """
export const Own = async ({ $ }) => ({
  "tool.execute.after": async ({ tool }) => { if (tool === "bash") await $`%s`; },
});
"""


class OpenCode(Driver):
    cli = "opencode"
    dialog = "Permission required"
    interrupt = ("Escape", "Escape")

    def settings(self, box, hook):
        plugin = box.write(box.home / "own-plugin.js", OWN_PLUGIN % hook)
        bash = {"*": "ask", **{f"{command} *": "allow" for command in ALLOWED}, f"{DENIED} *": "deny"}
        return {"permission": {"bash": bash}, "plugin": [plugin.as_uri()]}


DRIVER = OpenCode()
