"""The dashboard as a user sees it: things are found by their role and name."""

import secrets

from playwright.sync_api import expect

from benchmarks.service import ADMIN_KEY
from tests.samples import Detector

_FILE_IN_HAND = """([name, bytes]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
}"""


class Dashboard:
    def __init__(self, page, api):
        self.page, self.api = page, api
        self.errors, self.outside_requests = [], []
        self.refusals, self.expected_refusals = [], []
        self._listeners = {
            "pageerror": lambda error: self.errors.append(error.stack),
            "console": self._note_message,
            "request": self._note_request,
            "response": self._note_reply,
        }

    def __enter__(self):
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        self.page.unroute_all()
        if self.button("Sign out").is_visible():
            self.button("Sign out").dispatch_event("click")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        assert self.errors == [], self.errors
        assert self.outside_requests == [], self.outside_requests
        assert self.refusals == self.expected_refusals, self.refusals

    @property
    def origin(self):
        return str(self.api.http.base_url).rstrip("/")

    def _note_message(self, message):
        # Chromium logs each refusal too, and those are checked by their status.
        if message.type in ("error", "warning") and "responded with a status" not in message.text:
            self.errors.append(message.text)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.origin}/"):
            self.outside_requests.append(request.url)

    def _note_reply(self, reply):
        if reply.status >= 400:
            self.refusals.append(reply.status)

    def try_key(self, key):
        self.page.goto(f"{self.origin}/#/")
        self.fill({"API key": key})
        self.click("Sign in")

    def sign_in(self, key=ADMIN_KEY):
        self.try_key(key)
        expect(self.button("Sign out")).to_be_visible()

    def visit(self, detector, section):
        self.page.goto(f"{self.origin}/#/detectors/{detector.name}/{section}")

    def link(self, name):
        return self.page.get_by_role("navigation").get_by_role("link", name=name, exact=True)

    def go_to(self, name):
        self.link(name).click()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def click(self, name, within=None):
        self.button(name, within).click()

    def confirm(self, name, within=None):
        self.click(name, within)
        self.click(name, self.page.get_by_role("dialog"))

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def fill(self, values):
        for label, value in values.items():
            self.field(label).fill(value)

    def choose(self, label, option):
        self.field(label).select_option(label=option)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, text, within=None):
        return (within or self.page).get_by_role("row").filter(has_text=text)

    def stat(self, title):
        return self.page.get_by_role("group", name=title, exact=True).locator("strong")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def drop(self, content, filename="data.csv"):
        content = content.encode() if isinstance(content, str) else content
        transfer = self.page.evaluate_handle(_FILE_IN_HAND, [filename, list(content)])
        self.page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": transfer})

    def drop_new(self, content):
        """Starts a detector, which takes its name from the file."""
        name = f"dropped-{secrets.token_hex(4)}"
        self.drop(content, f"{name}.csv")
        return Detector(self.api, name)

    def drag(self, target, start, stop):
        """Across the target, between two shares of its width."""
        target.hover()
        box, mouse = target.bounding_box(), self.page.mouse
        middle = box["y"] + box["height"] / 2
        mouse.move(box["x"] + start * box["width"], middle)
        mouse.down()
        mouse.move(box["x"] + stop * box["width"], middle, steps=4)
        mouse.up()

    def download(self, button):
        with self.page.expect_download() as started:
            self.click(button)
        return started.value.path()
