"""A Chromium that can reach only this machine."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 375, "height": 700}


@contextmanager
def browser_page(viewport):
    chromium = os.environ.get("CIB_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no Chromium on PATH, and CIB_TEST_CHROMIUM names none")
    with sync_playwright() as playwright:
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=chromium, args=offline).new_page(viewport=viewport)


def cut_off(page):
    """With everything unfolded, the texts that can be read only by scrolling sideways."""
    return page.evaluate("""() => {
        document.querySelectorAll("details").forEach(each => each.open = true);
        const wide = each => each.scrollWidth > each.clientWidth + 1;
        return [...document.querySelectorAll("html, .scroll")].filter(wide).map(each => each.innerText.slice(0, 80));
    }""")
