"""Ask for files over HTTP. `requests` follows redirects, keeps cookies, and retries with `urllib3`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from http.client import responses

import requests
import urllib3
from requests.adapters import HTTPAdapter

from biotope import __version__
from biotope.sources.fetch.tokens import TOKEN_HEADERS, site_of, token_headers
from biotope.sources.fetch.transfer import BLOCK, TIMEOUT, Interrupted, Reply, Request, Version, failure
from biotope.sources.remote import shown_url

RETRY = urllib3.Retry(
    total=5,
    connect=2,
    other=0,  # such as a wrong certificate
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=0.5,
    retry_after_max=120,
    raise_on_status=False,
)


class Web(requests.Session):
    """A session that gives each request, also after a redirect, the token of its own site and no other."""

    def __init__(self) -> None:
        super().__init__()
        self._tokens = token_headers()
        self.auth = self._with_token  # which also keeps `requests` from reading ~/.netrc, whose default fits any host
        self.headers.update({"User-Agent": f"biotope/{__version__}", "Accept-Encoding": "identity"})
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=RETRY))

    def _with_token(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        for header in TOKEN_HEADERS:
            request.headers.pop(header, None)
        if (site := site_of(request.url or "")) in self._tokens:
            header, value = self._tokens[site]
            request.headers[header] = value
        return request

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        self._with_token(prepared_request)

    def answer(self, url: str, headers: Mapping[str, str], also: tuple[int, ...] = ()) -> requests.Response:
        """The response, with its body unread. It must have the status 200, or one of `also`."""
        try:
            response = self.get(url, headers=headers, stream=True, timeout=TIMEOUT)
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise failure(url, f"{_cause(error)}.") from None  # the library's own text has the query in it
        if (status := response.status_code) not in (200, *also):
            response.close()
            said = f"{status} {responses.get(status, '')}".strip()
            raise failure(url, f"the server answered {said}. {_advice(response)}".strip(), status=status)
        return response

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply | None]:
        """Yield the file, or None if it is still the version that is held."""
        response = self._answer_to(request)
        with response:
            if response.status_code == 416:
                raise Interrupted("the server refused to resume", can_resume=False)
            yield None if response.status_code == 304 else _reply(response, request)

    def _answer_to(self, request: Request) -> requests.Response:
        if request.offset:
            begun = request.begun
            mark = begun.modified if begun.etag.startswith("W/") else begun.etag or begun.modified
            headers = {"Range": f"bytes={request.offset}-"} | ({"If-Range": mark} if mark else {})
            return self.answer(request.url, headers, also=(206, 416))
        if held := request.held:
            headers = {"If-None-Match": held.etag} if held.etag else {"If-Modified-Since": held.modified}
            response = self.answer(request.url, headers, also=(206, 304))
            # A "latest" URL may lead to another file now, which can be older than the one that is held.
            if response.status_code != 304 or shown_url(response.url) == held.location:
                return response
            response.close()
        return self.answer(request.url, {}, also=(206,))


def _reply(response: requests.Response, request: Request) -> Reply:
    headers, offset = response.headers, 0
    version = Version(headers.get("ETag", ""), _settled_date(headers), shown_url(response.url))
    size = response.raw.length_remaining
    if response.status_code == 206:
        span = re.fullmatch(r"bytes ([0-9]{1,19})-[0-9]+/([0-9]{1,19})", headers.get("Content-Range", ""))
        is_same = not request.offset or not request.begun or version == request.begun
        if not span or int(span[1]) != request.offset or not is_same:
            raise Interrupted("the server sent another part than was asked for", can_resume=False)
        offset, size = request.offset, int(span[2])
    disposition = EmailMessage()
    with suppress(ValueError):
        disposition["Content-Disposition"] = headers.get("Content-Disposition", "")
    name = re.split(r"[/\\]", disposition.get_filename(""))[-1]
    media_type, encoding = (headers.get(each, "").lower() for each in ("Content-Type", "Content-Encoding"))
    return Reply(response.url, version, offset, size, _blocks(response), name, media_type, encoding)


def _blocks(response: requests.Response) -> Iterator[bytes]:
    try:
        while block := response.raw.read1(BLOCK, decode_content=False):
            yield block
    except urllib3.exceptions.HTTPError as error:
        raise Interrupted(_cause(error)) from None


def _settled_date(headers: Mapping[str, str]) -> str:
    """Last-Modified, unless the file could change again within that same second (RFC 9110, 8.8.2.2)."""
    with suppress(KeyError, ValueError, TypeError):
        if parsedate_to_datetime(headers["Last-Modified"]) < parsedate_to_datetime(headers["Date"]):
            return headers["Last-Modified"]
    return ""


def _cause(error: BaseException) -> str:
    """Why a request failed, in words that hold no part of the request."""
    if isinstance(error, requests.TooManyRedirects):
        return "it redirects without end"
    if isinstance(error, requests.exceptions.InvalidSchema):
        return "it redirects to an address that is not on http or https"
    if isinstance(error, ValueError):
        return "it is no valid URL, or redirects to none"
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    if isinstance(error, TimeoutError):
        return f"the server was silent for {TIMEOUT} seconds"
    return (error.strerror if isinstance(error, OSError) else None) or "the connection broke"


def _advice(response: requests.Response) -> str:
    if response.status_code in (401, 403):
        if any(header in response.request.headers for header in TOKEN_HEADERS):
            return "It refused your token. Check that the token is valid, and may read this file."
        return "If it needs a token, put that in the environment: see docs/fetching.md."
    if response.status_code in (202, 429) or response.status_code >= 500:
        return "Try again later."
    return "Check the URL." if response.status_code in (404, 410) else ""
