"""The tokens in the environment, each tied to the one site that may see it.

Only the environment says which site a token is for. Nothing in a project or a manifest can.
"""

from __future__ import annotations

import base64
import os
import re
from urllib.parse import urlsplit

from biotope.core.errors import BiotopeError

Site = tuple[str, str, int]  # the scheme, host and port
TOKEN_HEADERS = ("Authorization", "X-Dataverse-key")


def site_of(url: str) -> Site | None:
    """Where a request for the URL goes, read as `requests` does to connect. A bare host is on https."""
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None


def token_headers() -> dict[Site, tuple[str, str]]:
    """The header to send to each site for which there is a token."""
    hub = _variable("HF_ENDPOINT") or "huggingface.co"
    kaggle = _variable("KAGGLE_API_ENDPOINT") or "www.kaggle.com"
    headers = []
    if (user := _variable("KAGGLE_USERNAME")) and (key := _variable("KAGGLE_KEY")):
        headers.append((kaggle, "Authorization", f"Basic {base64.b64encode(f'{user}:{key}'.encode()).decode()}"))
    if (server := _variable("DATAVERSE_SERVER")) and (key := _variable("DATAVERSE_KEY")):
        headers.append((server, "X-Dataverse-key", key))
    known = [(hub, "HF_TOKEN"), (kaggle, "KAGGLE_API_TOKEN"), ("zenodo.org", "ZENODO_TOKEN")]
    bearers = [*((site, _variable(name)) for site, name in known), *_listed_tokens()]
    headers += [(site, "Authorization", f"Bearer {token}") for site, token in bearers if token]
    return {site: (header, value) for address, header, value in headers if (site := site_of(address))}


def _listed_tokens() -> list[tuple[str, str]]:
    pairs = [entry.partition("=") for entry in _variable("BIOTOPE_TOKENS").split()]
    if not all(site and equals and site_of(site) for site, equals, _ in pairs):
        message = "BIOTOPE_TOKENS must hold entries such as data.example.org=TOKEN, with spaces between them."
        raise BiotopeError(message, code="invalid_token", variable="BIOTOPE_TOKENS")
    return [(site, token) for site, _, token in pairs]


def _variable(name: str) -> str:
    """A variable's value, which must be fit for a header: the library's refusal would quote it."""
    value = " ".join(os.environ.get(name, "").split())
    if not re.fullmatch("[ -~]*", value):
        message = f"{name} holds a character that no token has. Set it again."
        raise BiotopeError(message, code="invalid_token", variable=name)
    return value
