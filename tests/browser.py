"""A real Chromium without a network. Use it with `from browser import chromium, open_page  # noqa: F401`."""

import shutil

import pytest

# Playwright's defaults turn off updates and usage reports. The rule leaves Chromium no host to ask but this one.
_FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll(".scroll, .viewport, .card")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.innerText.slice(0, 80))"""


@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """`open_page(path or URL, **options of a browser context)` gives a Playwright page.

    The test fails if a page throws, logs an error, opens a dialog or asks for anything but its own file or server.
    """
    faults, contexts = [], []

    def open_page(path, **options):
        is_served = isinstance(path, str)
        address = path if is_served else path.resolve().as_uri()
        own = "/".join(address.split("/")[:3]) + "/" if is_served else address
        options = {"viewport": {"width": 1280, "height": 900}, "offline": not is_served, **options}
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()

        def on_console(message):
            if message.type == "error" and "a status of 40" not in message.text:  # a page shows a refusal itself
                faults.append(message.text)

        def on_request(request):
            if not request.url.startswith((own, "data:", "blob:")):
                faults.append(f"request for {request.url}")

        def on_dialog(dialog):
            faults.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        page.on("request", on_request)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", on_console)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def settled(page, title=None):
    """Wait until the page has drawn what it asked for, under this heading."""
    page.wait_for_function(
        """(title) => document.querySelector("h1") && [null, document.querySelector("h1").textContent].includes(title)
            && !document.querySelector("[aria-busy=true]")""",
        arg=title,
    )
    return page


def cut_off(page):
    """The start of each table, diagram or card that is wider than its place."""
    page.evaluate(
        "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"
    )
    return page.evaluate(_CUT_OFF)
