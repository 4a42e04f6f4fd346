import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("There is no Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def page(browser, server_url):
    """A phone-sized page. The module fails if the page requests another server, opens a dialog or throws an error."""
    page, violations = browser.new_page(viewport={"width": 360, "height": 740}), []

    def block_request(route):
        violations.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(server_url), block_request)
    page.on("dialog", lambda dialog: (violations.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: violations.append(error.message))
    yield page
    assert not violations
