"""Downloads one page, and prints it as JSON. `web.py` has decided where it may go."""

import asyncio
import json
import sys

from pydantic_ai.common_tools.web_fetch import WebFetchLocalTool
from pydantic_ai.exceptions import ModelRetry
from pydantic_ai.messages import BinaryContent
from pydantic_ai.models import OutgoingRequest

from tasuki.sandbox.network import endpoints

_TIMEOUT = 45  # The unit is seconds.
_LARGEST_DOWNLOAD = 10 << 20


async def fetch(url: str, is_named: bool, web: bool) -> dict[str, str]:
    """Only a run with `web` follows a redirect to another site."""
    if web:
        try:
            return await _download(url, allow_local=False, stays=False)
        except ModelRetry:
            if not is_named:  # Otherwise it may be a local address, which is tried next.
                raise
    return await _download(url, allow_local=is_named, stays=True)


async def _download(url: str, *, allow_local: bool, stays: bool) -> dict[str, str]:
    def check(request: OutgoingRequest) -> None:
        if stays and not _is_same_service(url, request.url):
            raise ModelRetry(f"{url} redirects to {request.url}, which is not allowed.")

    hosts = None
    endpoint = endpoints.of_url(url)
    if stays and endpoint:  # `check` comes after the lookup, which alone could leak a secret.
        hosts = [endpoint.host]
    tool = WebFetchLocalTool(
        max_content_length=None,
        allow_local_urls=allow_local,
        timeout=_TIMEOUT,
        max_download_bytes=_LARGEST_DOWNLOAD,
        allowed_domains=hosts,
        per_request_headers=check,  # It is called before each request, also after a redirect.
    )
    page = await tool(url)
    if isinstance(page, BinaryContent):
        return {"base64": page.base64}
    return {"text": page["content"]}


def _is_same_service(url: str, redirect: str) -> bool:
    """The usual step from HTTP to HTTPS counts as the same service."""
    first, second = endpoints.of_url(url), endpoints.of_url(redirect)
    if not first or not second or first.host != second.host:
        return False
    return first.port == second.port or (first.port, second.port) == (80, 443)


if __name__ == "__main__":
    try:
        json.dump(asyncio.run(fetch(**json.load(sys.stdin))), sys.stdout)
    except ModelRetry as error:
        sys.exit(str(error))
