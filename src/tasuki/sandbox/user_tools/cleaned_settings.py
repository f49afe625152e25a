"""Removes credentials and proxies from the text of a package manager's settings."""

import json
import re
from typing import TYPE_CHECKING, Any

from tasuki.sandbox.network import proxy_settings

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# A word such as `secret` means nothing in an address or a path. npm's keys follow one after `:_`.
_URL_OR_PATH = re.compile(r"""(\w+://|(?<=[\s="'])~?/(?!/))((?!:_)[^\s,"'])+""")

# These parts of an address are a login: a user and password, a query, and conda's token.
_USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")
_QUERY_IN_URL = re.compile(r"(://[^\s?]*)\?[^\s\"',<]*")
_TOKEN_IN_URL = re.compile(r"(://[^/\s]*)/t/[^/\s]+(?=/)")

_SECRET = re.compile(
    r"_auth|auth[-_]?ident|token|passw|passphrase|secret|credential|username|login|header"
    r"|client[-_]?cert|(api|access|private|https|ssl_cert)[-_]?key|keyfile|\b(key|otp|pass)\b",
    re.IGNORECASE,
)

# Inside, the proxy is Tasuki's, and the caches are at their usual places.
_REPLACED = re.compile(
    r"(https?|no)?[-_]?proxy(_servers)?|cache([-_]?(dir|folder))?"
    r"|GOPATH|GOCACHE|GOMODCACHE|GOTMPDIR|GOAUTH",
    re.IGNORECASE,
)

# Bundler keeps a login under its host's name, and that name can begin with "mirror." too.
_BUNDLER_SETTING = re.compile(
    r"""BUNDLE_MIRROR__\S+:\ +["']?(https?|file)://\S+
      | BUNDLE_MIRROR__\S+FALLBACK_TIMEOUT/?:\ +["']?(true|false|[\d.]+)["']?
      | BUNDLE_SSL_(CA_CERT|VERIFY_MODE):\ .*""",
    re.VERBOSE,
)
_COMPOSER_SETTINGS = ("cafile", "capath", "disable-tls", "secure-http")
_COMPOSER_REPOSITORY = ("name", "type", "url", "canonical", "only", "exclude")

_MAVEN_PROXY = (
    "<proxy><id>tasuki-{protocol}</id><protocol>{protocol}</protocol><host>{host}</host>"
    "<port>{port}</port><nonProxyHosts>{direct}</nonProxyHosts></proxy>"
)


def without_logins(text: str) -> str:
    """Remove the logins from all the addresses in a text."""
    text = _USER_IN_URL.sub("", text)
    text = _QUERY_IN_URL.sub(r"\1", text)
    return _TOKEN_IN_URL.sub(r"\1", text)


def clean_lines(text: str) -> str:
    """Clean a format that has a setting on each line, and indents what belongs to it.

    That covers INI, YAML and npm's files. Comments are removed too, as they often hold old tokens.
    """
    kept = []
    removed_indent = None
    for line in text.splitlines():
        line = re.sub(r"(^|\s)[#;].*", "", line)
        if not line.strip():
            continue
        indent = len(line) - len(line.lstrip())
        if removed_indent is not None and indent > removed_indent:
            continue

        removed_indent = None
        key = re.split(r"[\s=:]", line.strip())[0].strip("\"'")
        if _SECRET.search(_URL_OR_PATH.sub("", line)) or _REPLACED.fullmatch(key):
            removed_indent = indent
        else:
            kept.append(f"{without_logins(line)}\n")
    return "".join(kept)


def clean_gradle(text: str) -> str:
    """Keep only Gradle's own properties. Users give their passwords any name there."""
    lines = clean_lines(text).splitlines(keepends=True)
    return "".join(line for line in lines if re.match(r"org\.gradle\.(?!project\.)", line))


def clean_bundler(text: str) -> str:
    """Keep only Bundler's mirrors and certificates."""
    lines = [line for line in text.splitlines() if _BUNDLER_SETTING.fullmatch(line.rstrip())]
    return "".join(f"{without_logins(line)}\n" for line in ["---", *lines])


def clean_composer(text: str) -> str:
    """Keep only Composer's repositories and certificates. Logins can be almost anywhere else."""
    try:
        settings = json.loads(text)
        config = settings.get("config") or {}
        kept = {
            "config": {key: config[key] for key in _COMPOSER_SETTINGS if key in config},
            "repositories": _composer_repositories(settings.get("repositories") or {}),
        }
    except (ValueError, AttributeError, TypeError):
        return "{}\n"
    return without_logins(json.dumps(kept, indent=2, ensure_ascii=False)) + "\n"


def _composer_repositories(repositories: Any) -> object:
    """Clean a list or a table of repositories."""
    if isinstance(repositories, list):
        return list(filter(None, map(_composer_repository, repositories)))
    cleaned = {name: _composer_repository(entry) for name, entry in repositories.items()}
    return {name: entry for name, entry in cleaned.items() if entry != {}}


def _composer_repository(entry: Any) -> object:
    """Keep a registry, or the False that turns one off, alone or under a name.

    Other types, such as a folder or a git repository, are out of reach and would stop Composer.
    """
    if entry is False:
        return entry
    if entry.get("type") != "composer":
        return {name: value for name, value in entry.items() if value is False}
    return {key: entry[key] for key in _COMPOSER_REPOSITORY if key in entry}


def clean_toml(text: str) -> str:
    """Clean a TOML file. Its `env` table is removed, as any variable may hold a secret."""
    import tomllib

    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return ""
    settings.pop("env", None)
    return "".join(f"{pair}\n" for pair in _toml_pairs(settings))


def _toml_pairs(table: dict[str, Any]) -> list[str]:
    return [
        f"{json.dumps(key, ensure_ascii=False)} = {_toml_value(value)}"
        for key, value in table.items()
        if isinstance(value, dict) or not (_SECRET.search(key) or _REPLACED.fullmatch(key))
    ]


def _toml_value(value: object) -> str:
    """Write a value on one line. Importing a library for this would take longer than a start."""
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    if isinstance(value, str):
        value = without_logins(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def clean_maven(text: str) -> str:
    """Clean Maven's settings, and name Tasuki's proxy, which Maven reads nowhere else."""
    proxies = "".join(
        _MAVEN_PROXY.format(
            protocol=protocol,
            host=proxy_settings.ADDRESS,
            port=proxy_settings.PORT,
            direct="|".join(proxy_settings.DIRECT_HOSTS),
        )
        for protocol in ("http", "https")
    )
    return f"<settings>{_maven_sections(text)}<proxies>{proxies}</proxies></settings>\n"


def parse_maven(text: str) -> "Element":
    """Parse one of Maven's files, and remove the namespace from each tag."""
    from xml.etree import ElementTree

    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _maven_sections(text: str) -> str:
    if not text:
        return ""
    from xml.etree import ElementTree

    try:
        settings = parse_maven(text)
    except ElementTree.ParseError:
        return ""
    for element in settings.iter():
        element.text = without_logins(element.text or "")
    # Users give their passwords any name in a profile's properties.
    for properties in settings.findall("profiles/profile/properties"):
        properties[:] = [item for item in properties if _is_build_property(item.tag)]

    kept = ("offline", "mirrors", "profiles", "activeProfiles", "pluginGroups")
    sections = [section for section in settings if section.tag in kept]
    return "".join(ElementTree.tostring(section, encoding="unicode") for section in sections)


def _is_build_property(name: str) -> bool:
    return name.startswith(("maven.", "project.", "java.")) and not _SECRET.search(name)
