"""The canvas in Chromium, worked as a person would."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.rig import ROOT, TOOLS

AXE = ROOT / "web/node_modules/axe-core/axe.min.js"
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=TOOLS / "bin/chromium")
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """`faults` collects the page's exceptions, its policy violations, and its requests to any other origin."""

    def __init__(self, browser, api, address=None, **options):
        usual = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce"}
        self.context = browser.new_context(**usual | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.grant_permissions(["clipboard-read", "clipboard-write", "notifications"])
        self.page, self.faults = self.context.new_page(), []
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", lambda said: "Content Security" in said.text and self.faults.append(said.text))
        self.page.on("request", lambda asked: asked.url.startswith(api.url) or self.faults.append(asked.url))
        self.page.goto(address or api.address)
        self.dialog = self.page.locator("dialog[open]").last
        self.inspector = self.page.get_by_role("complementary", name="Details")
        self.item = self.page.get_by_role("article", name="Open item")

    def node(self, name):
        return self.page.locator(".react-flow__node").and_(self.page.get_by_label(name, exact=True))

    def arrow(self, source, card):
        return self.page.get_by_label(f"Arrow from {source} to {card}", exact=True).locator(".arrow")

    def shelved(self, title):
        return self.page.locator(".shelf-item").filter(has=self.page.get_by_text(title, exact=True))

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def show(self, *names):
        """Bring nodes into view, and let the board come to rest. An open panel may have pushed them out."""
        headings = [self.node(name).get_by_role("heading").first for name in names]
        for heading in headings:
            heading.wait_for()
        self.press("Show everything")
        for heading in headings:
            heading.hover(trial=True)

    def open(self, name):
        self.show(name)
        self.node(name).get_by_role("heading").click()

    def pick(self, text):
        """Open a row of the inbox, or a turn."""
        self.page.locator(".pick").filter(has_text=text).click()

    def fill(self, **fields):
        for label, text in fields.items():
            self.dialog.get_by_label(label, exact=True).fill(str(text))

    def settings(self, page):
        self.press("Settings")
        self.page.get_by_role("tab", name=page).click()

    def draw(self, source, card):
        """Drag from an agent's handle, and let go on a card."""
        self.show(source, card)
        self.node(source).locator(".react-flow__handle-right").hover()
        self.page.mouse.down()
        box = self.node(card).bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20, steps=5)
        self.page.mouse.up()

    def click_arrow(self, source, card):
        self.show(source, card)
        point = (
            self.arrow(source, card)
            .locator(".react-flow__edge-path")
            .evaluate("""path => {
                const along = path.getPointAtLength(path.getTotalLength() * 0.5);
                const { x, y } = along.matrixTransform(path.getScreenCTM());
                return { x, y };
            }""")
        )
        self.page.mouse.click(**point)

    def position(self, name):
        return self.node(name).evaluate("node => node.style.transform.match(/-?[\\d.]+/g).map(Number)")

    def serious_violations(self):
        """What axe finds on the screen as it is now."""
        if not self.page.evaluate("() => 'axe' in window"):
            self.page.evaluate(AXE.read_text())
        found = self.page.evaluate("async () => (await axe.run({ resultTypes: ['violations'] })).violations")
        serious = [violation for violation in found if violation["impact"] in ("serious", "critical")]
        return [f"{one['id']}: {node['html']} {node['failureSummary']}" for one in serious for node in one["nodes"]]
