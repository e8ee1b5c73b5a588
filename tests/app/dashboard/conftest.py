import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.dashboard.dashboard import Dashboard

# Long enough for a training run on a busy machine. A passing check does not wait.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """Per module, since Playwright holds the thread's event loop for as long as it runs."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def page(browser):
    """One tab for a module's tests, since loading the page takes longer than most of them."""
    # Far from UTC, so that a time which slips into the browser's zone shows.
    return browser.new_page(
        viewport={"width": 1280, "height": 1000},
        timezone_id="Pacific/Auckland",
        reduced_motion="reduce",
    )


@pytest.fixture
def visitor(page, api):
    """Not signed in. Every test also checks the console, and where its requests went."""
    with Dashboard(page, api) as dashboard:
        yield dashboard


@pytest.fixture
def admin(visitor):
    visitor.sign_in()
    return visitor


@pytest.fixture
def analyst(visitor, api):
    visitor.sign_in(api.post("/keys", {"name": "night shift", "role": "analyst"})["key"])
    return visitor
