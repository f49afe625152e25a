"""Opens connections to PostgreSQL, with the settings that a board relies on."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import IntLoader

from tasuki.domain.errors import Invalid

Connection = psycopg.Connection[Any]

# With these and the settings below, both sides notice a broken network within seconds.
_NETWORK_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
}
_SETTINGS = {
    # A host that vanishes in a transaction must not keep the others waiting for long.
    "idle_in_transaction_session_timeout": "20s",
    "tcp_keepalives_idle": "30",
    # After this time a waiting write lets a heartbeat use the connection, and queues again.
    "lock_timeout": "1s",
    "synchronous_commit": "on",
    # Every query has an index, and must use it even while the statistics say the board is empty.
    "enable_seqscan": "off",
    "jit": "off",
}


def parse_url(url: str) -> dict[str, Any]:
    """Return the options in a URL.

    The error does not quote the URL, because any part of a malformed one could be the password.
    """
    try:
        options = conninfo_to_dict(url)
    except psycopg.Error:
        options = None
    if options is None or _is_misread(options):
        raise Invalid("storage.malformed_url")
    return options


def _is_misread(options: dict[str, Any]) -> bool:
    """Tell whether a part of the password was taken for the host, the port or the database."""
    if "@" in options.get("host", "") or "@" in options.get("dbname", ""):
        return True
    return not re.fullmatch(r"[\d,]*", str(options.get("port", "")))


def describe(options: dict[str, Any]) -> str:
    """Name a server and its database for people, without the password."""
    address = ":".join(str(options[part]) for part in ("host", "port") if part in options)
    return f"PostgreSQL at {address or 'its default address'}, database {options.get('dbname', '')}"


def connect(url_options: dict[str, Any], schema: str) -> Connection:
    """Open a connection whose statements work on the tables of one schema."""
    options: dict[str, Any] = {
        **_NETWORK_OPTIONS,
        "application_name": "tasuki",
        **url_options,
        "client_encoding": "utf8",
    }
    connection: Connection = psycopg.connect(
        autocommit=True, cursor_factory=psycopg.RawCursor, **options
    )
    # PostgreSQL gives a sum of integers the type `numeric`.
    connection.adapters.register_loader("numeric", IntLoader)

    settings = "".join(f"SET {name} = '{value}';" for name, value in _SETTINGS.items())
    connection.execute(f'{settings} SET search_path = "{schema}"')
    return connection


def error_text(error: psycopg.Error) -> str:
    """Return what the server or the driver said, on one line."""
    text = error.diag.message_primary or str(error)
    return " ".join(text.split())
