"""Starts a real Chromium."""

from contextlib import contextmanager

from support.requirements import require_program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    """Yield a headless Chromium that Playwright controls."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require_program("chromium"), args=QUIET
        )
        yield browser
        browser.close()
