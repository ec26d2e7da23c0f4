"""Take the pictures of the canvas that are in docs/. The host and the page are real, and the agents are stand-ins."""

from playwright.sync_api import expect

from plugloom.testing.model import ScriptedModel
from plugloom.testing.network import isolate
from tests.canvas.tab import Tab, chromium
from tests.rig import ROOT, pinned_sandbox
from tests.rig.puppets import HookPuppet, Puppet, control

OLD = """def total(cart):
    subtotal = sum(line.price * line.count for line in cart.lines)
    return subtotal + shipping(cart)"""
NEW = """def total(cart, coupon=None):
    subtotal = sum(line.price * line.count for line in cart.lines)
    if coupon and coupon.is_valid_for(cart):
        subtotal -= min(coupon.amount, subtotal)
    return subtotal + shipping(cart)"""
RULE = {"name": "migrations", "tool": "Bash(alembic *)", "message": {"target": "session", "content": "Back up first."}}
QUESTION = {"question": "Where should sessions be kept?", "options": [{"label": "Redis"}, {"label": "Postgres"}]}
POSITIONS = {
    "defaults:": (0, 0),
    "api-auth": (0, 120),
    "infra-main": (0, 370),
    "card:radar": (490, 0),
    "card:checkpoints": (490, 120),
    "card:reminders": (490, 210),
    "card:caveman": (490, 300),
    "card:dangerous": (490, 480),
    "shop-coupons": (920, 0),
    "docs-main": (920, 290),
}


def stage(sandbox, api):
    def repository(name, branch):
        folder = sandbox.write(sandbox.home / "code" / name / "README.md", f"# {name}\n").parent
        script = f"git init -qb {branch} && git add . && git commit -qm Begin"
        sandbox.run(["sh", "-c", script], cwd=folder, check=True)
        return folder

    def on(agent, card, **options):
        api.put(f"/v1/agents/{agent}/arrows/{card}", json={"options": options}).raise_for_status()

    docs = Puppet(sandbox, api, "docs-main", cwd=repository("docs", "main"))
    auth = Puppet(sandbox, api, "api-auth", cwd=repository("api", "auth"))
    shop = Puppet(sandbox, api, "shop-coupons", cwd=repository("shop", "coupons"))
    infra = HookPuppet(sandbox, api, "infra-main", cwd=repository("infra", "main"))
    rules = str(sandbox.write(sandbox.home / "rules.json", {"rules": [RULE]}))
    on("api-auth", "reminders", file=rules)
    on("infra-main", "reminders", file=rules)
    on("shop-coupons", "reminders", file=rules)
    on("infra-main", "dangerous")
    on("docs-main", "caveman")

    shop.turn("Add the cart", {"cart.py": f"{OLD}\n"})
    shop.turn("Make the total take a coupon", {"cart.py": f"{NEW}\n", "coupon.py": "class Coupon:\n    amount: int\n"})
    shop.prompt("Use the coupon at the checkout too")
    shop.ask("edit", "Edit", file_path="checkout.py", old_string=OLD, new_string=NEW)
    docs.turn("Write the upgrade guide", {"upgrading.md": "# Upgrading\n"}, "The guide is in upgrading.md.")
    auth.prompt("Move the login to sessions")
    auth.tool("Grep", auth.subagent("scan src"), pattern="session")
    auth.tool("Read", auth.subagent("review auth"), file_path="auth/token.py")
    for event in ("SessionStart", "UserPromptSubmit"):
        infra.hook(event, hook_event_name=event, session_id="s", model="gpt-5-codex", prompt="Plan the new cluster")
    auth.ask("question", "AskUserQuestion", questions=[QUESTION])

    nodes = {agent["name"]: f"agent:{agent['id']}" for agent in api.get("/v1/agents").json()}
    places = {nodes.get(name, name): {"x": x, "y": y} for name, (x, y) in POSITIONS.items()}
    api.patch("/v1/canvas/positions", json=places).raise_for_status()


def take(browser, api):
    tab = Tab(browser, api, viewport={"width": 1440, "height": 720}, device_scale_factor=1.5)
    tab.show("docs-main")
    tab.page.screenshot(path=ROOT / "docs/canvas.png")
    tab.page.set_viewport_size({"width": 1200, "height": 600})
    tab.page.keyboard.press("i")
    expect(tab.item.get_by_role("button", name="Yes")).to_be_enabled()
    tab.page.screenshot(path=ROOT / "docs/inbox.png")


def main():
    isolate()
    with ScriptedModel() as model, pinned_sandbox(model) as sandbox, chromium() as browser:
        for cli in ("claude", "codex"):
            sandbox.prepare(cli)
        api = control(sandbox)
        stage(sandbox, api)
        take(browser, api)


if __name__ == "__main__":
    main()
