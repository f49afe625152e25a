"""Downloads one page, and prints it as JSON. `web.py` has decided where it may go."""

import asyncio
import json
import sys

from pydantic_ai.common_tools.web_fetch import WebFetchLocalTool
from pydantic_ai.exceptions import ModelRetry
from pydantic_ai.messages import BinaryContent

_TIMEOUT = 45  # The unit is seconds.
_LARGEST_DOWNLOAD = 10 << 20


async def fetch(url: str, host: str, is_named: bool, web: bool) -> dict[str, str]:
    """Only a run with `web` follows a redirect to another site."""
    if web:
        try:
            return await _download(url, None, allow_local=False)
        except ModelRetry:
            if not is_named:  # Otherwise it may be a local address, which is tried next.
                raise
    return await _download(url, [host], allow_local=is_named)


async def _download(url: str, hosts: list[str] | None, *, allow_local: bool) -> dict[str, str]:
    tool = WebFetchLocalTool(
        max_content_length=None,
        allow_local_urls=allow_local,
        timeout=_TIMEOUT,
        max_download_bytes=_LARGEST_DOWNLOAD,
        allowed_domains=hosts,
    )
    page = await tool(url)
    if isinstance(page, BinaryContent):
        return {"base64": page.base64}
    return {"text": page["content"]}


if __name__ == "__main__":
    try:
        json.dump(asyncio.run(fetch(**json.load(sys.stdin))), sys.stdout)
    except ModelRetry as error:
        sys.exit(str(error))
