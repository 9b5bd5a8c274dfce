"""One HTML file that needs no other, and in which data is only ever text."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib import resources

# The scripts and styles of the explorer. A script that provides `source`, which answers its questions, comes first.
EXPLORER = ("overview.js", "search.js", "node.js", "problems.js", "explorer.js", "explorer.css")
_SHARED = ("page.js", "diagram.js", "page.css")


def page(title: str, assets: Sequence[str], data: object = None, *, is_served: bool = False) -> str:
    """A page that the scripts among `assets` draw from `data`, which is anything that JSON holds.

    Only its own script may run. It can fetch nothing, except from its server if it `is_served`.
    """
    script, style = (
        "".join(_asset(name) for name in (*_SHARED, *assets) if name.endswith(end)) for end in (".js", ".css")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:"
    policy += "; base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if is_served else "")
    payload = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>
{style}</style>
</head>
<body>
<noscript>This page draws itself with JavaScript. It does not use the internet.</noscript>
<main tabindex="-1"></main>
<script type="application/json" id="data">{payload}</script>
<script>{script}</script>
</body>
</html>
"""


def _asset(name: str) -> str:
    return (resources.files("biotope.report") / "assets" / name).read_text(encoding="utf-8")
