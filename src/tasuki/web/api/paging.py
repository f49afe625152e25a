"""Tells a client how long a list is, and where its next page is."""

from fastapi import Request, Response


def set_page_headers(request: Request, response: Response, next_offset: int, total: int) -> None:
    response.headers["X-Total-Count"] = str(total)
    if next_offset < total:
        next_page = request.url.include_query_params(offset=next_offset)
        response.headers["Link"] = f'<{next_page}>; rel="next"'
