"""A real Chromium without a network. Use it with `from browser import chromium, open_page  # noqa: F401`."""

import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        # Playwright's defaults turn off updates and usage reports. The rule leaves no host that Chromium could ask.
        browser = playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """`open_page(path, **options of a browser context)` gives a Playwright page.

    The test fails if a page throws, logs an error, opens a dialog or asks for anything but its own file.
    """
    faults, contexts = [], []

    def open_page(path, **options):
        address = path.resolve().as_uri()
        contexts.append(chromium.new_context(offline=True, **{"viewport": {"width": 1280, "height": 900}, **options}))
        page = contexts[-1].new_page()

        def on_request(request):
            if request.url != address and not request.url.startswith(("data:", "blob:")):
                faults.append(f"request for {request.url}")

        def on_dialog(dialog):
            faults.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        page.on("request", on_request)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
