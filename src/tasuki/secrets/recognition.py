"""Guesses from a variable's name and value which texts are secret.

The patterns are strings, so that a worker compiles only those that its environment needs.
"""

import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

_SECRET_NAME = r"""(?ix)
    (^|_)(API)?KEYS?($|_) | TOKEN | SECRET | PASSW | PASSPHRASE | CREDENTIAL
  | AUTH(?!OR|_SOCK) | COOKIE | HEADERS
  | (PASS|_PWD|_PW|_PSW|_SK|_PAT|_JWT|SALT|PEPPER|CONNECTION_?STRING)$
"""
_HARMLESS_NAME = r"""(?ix)
    GIT_CONFIG_KEY_\d+
  | .*_(URL|URI|HOST|DOMAIN|FILE|NAME|TYPE|MODEL|REGION|PROFILE)
"""
# Whoever knows such an address can use the service, so all of it is secret.
_SECRET_ADDRESS_NAME = r"(?i)HOOK|(^|_)DSN($|_)"
# These values look random but are public, and hiding a commit's id would garble a run's results.
_IDENTIFIER_NAME = r"(?i)(^|_)(ID|SHA|COMMIT|REVISION|VERSION)$|PUBLI"

_RANDOM = r"""(?ix)
    (?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16,}          # a long mixture of letters and digits
  | [a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}      # a UUID
"""
_SEARCHED_LENGTH = 500  # Only this many characters of a value are searched, to bound the time.
# Hiding a word such as "postgres" or "production" would garble plans and commit messages.
_PLAIN_WORD = r"[A-Z]?[a-z]{0,12}"
_PASSWORD_IN_URL = r"://[^/:@\s]*:([^/@\s]+)@"
_SHORTEST_DATABASE_PASSWORD = 4


def in_environment(name: str, value: str, passed_on: Container[str]) -> list[str]:
    """Return the secrets in an environment variable.

    A variable that the user passes on to runs by its full name may be secret whatever it is called.
    """
    secrets = _guess(name, value, is_passed_on=name in passed_on)
    if _is_named_secret(name, value):
        secrets.append(value)  # In the environment, even a plain word counts.
    return secrets


def in_file(name: str, value: str) -> list[str]:
    """Return the secrets in a line of a file such as .env. There, whatever looks random counts."""
    secrets = _guess(name, value, is_passed_on=False)
    if not re.search(_IDENTIFIER_NAME, name):
        secrets += _random_parts(name, value)
    return secrets


def in_database_url(url: str) -> list[str]:
    """Return the board's own password, however plain it is, and the address that holds it.

    A password that is too short to hide by itself is still hidden with the whole address.
    """
    if not url:
        return []
    passwords = re.findall(_PASSWORD_IN_URL, url)
    passwords += re.findall(r"password\s*=\s*'?([^\s&']+)", url)
    if not passwords:
        return []

    secrets = [url, *passwords, *map(unquote, passwords)]
    return [secret for secret in secrets if len(secret) >= _SHORTEST_DATABASE_PASSWORD]


def _guess(name: str, value: str, *, is_passed_on: bool) -> list[str]:
    guesses = []
    if _is_address(value):
        guesses += re.findall(_PASSWORD_IN_URL, value)
        if is_passed_on or re.search(_SECRET_ADDRESS_NAME, name):
            guesses += [value, *_random_parts(name, value)]
    if _is_named_secret(name, value) or (is_passed_on and _could_be_secret(name, value)):
        guesses.append(value)
    return [guess for guess in guesses if not re.fullmatch(_PLAIN_WORD, guess)]


def _random_parts(name: str, value: str) -> list[str]:
    """Return a value that looks random. Of an address, return the parts that do, but no host."""
    if _is_address(value):
        without_host = re.sub(r"://([^/@]*@)?[^/?]*", r" \1 ", value, count=1)
        return [part for part in re.split(r"[\s/@:?&=#]", without_host) if _looks_random(part)]
    if _could_be_secret(name, value) and _looks_random(value):
        return [value]
    return []


def _is_named_secret(name: str, value: str) -> bool:
    return bool(re.search(_SECRET_NAME, name)) and _could_be_secret(name, value)


def _could_be_secret(name: str, value: str) -> bool:
    return not re.fullmatch(_HARMLESS_NAME, name) and not _is_path(value)


def _looks_random(text: str) -> bool:
    return bool(re.search(_RANDOM, text[:_SEARCHED_LENGTH]))


def _is_address(value: str) -> bool:
    return "://" in value


def _is_path(value: str) -> bool:
    with suppress(OSError, ValueError):
        return value.startswith("/") and Path(value).exists()
    return False
