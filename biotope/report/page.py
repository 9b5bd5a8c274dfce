"""One HTML file that works offline, and in which data is only ever text."""

from __future__ import annotations

import base64
import gzip
import hashlib
import html
import json
from importlib import resources


def page(title: str, asset: str, data: object) -> str:
    """A page that `assets/<asset>.js` draws from `data`, with the helpers of `assets/page.js`.

    `assets/<asset>.css` adds to the shared styles. `data` is anything JSON holds, so neither NaN nor infinity.
    """
    plotly = (resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    script = _asset("page.js") + _asset(f"{asset}.js")
    # Only these two scripts may run, and nothing may be fetched.
    policy = (
        f"default-src 'none'; script-src {_digest(script.encode())} {_digest(plotly)};"
        " style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    payload = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    packed = base64.b64encode(gzip.compress(plotly, compresslevel=4, mtime=0)).decode()
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>
{_asset("page.css")}{_asset(f"{asset}.css")}</style>
</head>
<body>
<noscript>This page draws itself with JavaScript. It uses no network.</noscript>
<main></main>
<script type="application/json" id="data">{payload}</script>
<script type="application/gzip" id="plotly">{packed}</script>
<script>{script}</script>
</body>
</html>
"""


def _asset(name: str) -> str:
    return (resources.files("biotope.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(script: bytes) -> str:
    """The hash by which a Content Security Policy allows an inline script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'"
