"""Finds the repositories of Maven and Gradle.

Both take seconds to start, so their defaults are read from the libraries that they come with.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from tasuki.sandbox import places
from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    Setting,
    UserProxy,
    downloads,
    pairs,
    registries,
)
from tasuki.sandbox.user_tools.cleaned_settings import parse_maven

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

# These are a library and a plugin for Gradle.
_SAMPLES = (
    "junit/junit/4.13.2/junit-4.13.2.jar",
    "co/uzzu/dotenv/gradle/2.0.0/gradle-2.0.0.pom",
)

# Each pair is a library, and the end of the name of a file in it that holds defaults.
_MAVEN_DEFAULTS = {"lib/maven-model-builder-*.jar": "/pom-4.0.0.xml"}
_GRADLE_DEFAULTS = {
    "lib/gradle-core-api-*.jar": "/ArtifactRepositoryContainer.class",
    "lib/**/gradle-dependency-management-*.jar": "/BaseRepositoryFactory.class",
}


def _repositories(value: object, *replaces: str) -> list[Registry]:
    return registries(value, _SAMPLES, replaces)


def _read_maven_xml(text: str) -> Iterator[Setting]:
    """Read settings.xml or pom.xml."""
    root = parse_maven(text)
    for element in root.iter():
        element.text = (element.text or "").strip()

    for mirror in root.iterfind("mirrors/mirror"):
        mirrored = mirror.findtext("mirrorOf", "").split(",")
        if mirror.findtext("blocked") == "true":
            continue
        if {"*", "central", "external:*"}.intersection(mirrored) and "!central" not in mirrored:
            yield from _repositories(mirror.findtext("url"), "mvn")
        else:
            yield from _repositories(mirror.findtext("url"))

    properties = {f"${{{item.tag}}}": item.text for item in root.iterfind(".//properties/*")}
    for section in ("repositories", "pluginRepositories"):
        for element in root.iterfind(f".//{section}/*/url"):
            first, slash, rest = (element.text or "").partition("/")
            yield from _repositories(f"{properties.get(first, first)}{slash}{rest}")

    for proxy in root.iterfind("proxies/proxy"):
        values = {item.tag: item.text or "" for item in proxy}
        if values.get("active") != "false":
            address = f"{values['host']}:{values.get('port', 8080)}"
            login = _login(values.get("username"), values.get("password"))
            yield UserProxy(login + address, no_proxy=values.get("nonProxyHosts", ""))


def _read_java_proxies(text: str) -> Iterator[UserProxy]:
    """Read Java's properties for a proxy, from gradle.properties or from options such as `-D`."""
    lines = re.sub(r"(?:^|\s)-D", "\n", text).replace("systemProp.", "")
    values = dict(pairs(lines))
    for scheme in ("http", "https"):
        host = values.get(f"{scheme}.proxyHost")
        if host:
            address = f"{host}:{values.get(f'{scheme}.proxyPort', 80)}"
            login = _login(values.get(f"{scheme}.proxyUser"), values.get(f"{scheme}.proxyPassword"))
            yield UserProxy(login + address, scheme, values.get("http.nonProxyHosts", ""))


def _login(user: str | None, password: str | None) -> str:
    if not user:
        return ""
    return f"{quote(user, safe='')}:{quote(password or '', safe='')}@"


def _read_wrapper(text: str) -> list[Registry]:
    values = dict(pairs(text.replace("\\:", ":")))
    return downloads([values.get("distributionUrl"), values.get("wrapperUrl")])


def _read_gradle_script(text: str) -> list[Registry]:
    """Find `maven("...")` and `maven { url ... }`, except where the project is published."""
    text = re.sub(r"(?m)^[ \t]*//.*", "", text)
    text = re.sub(r"(?ms)^([ \t]*)publishing[ \t]*\{[ \t]*$.*?(?:^\1}|\Z)", "", text)
    start = r"\bmaven\s*(?:\(\s*(?:url\s*=\s*)?|\{[^{}]{0,200}?(?:url|setUrl)[\s=(]*)"
    return _repositories(re.findall(start + r"""(?:uri\()?["']([^"'\n]+)""", text))


def _defaults_in(installations: Iterable[Path], libraries: dict[str, str]) -> list[Registry]:
    import zipfile

    found: list[str] = []
    for installation in installations:
        for pattern, member in libraries.items():
            for library in installation.glob(pattern):
                with zipfile.ZipFile(library) as archive:
                    names = [name for name in archive.namelist() if name.endswith(member)]
                    content = b"".join(map(archive.read, names)).decode("latin-1")
                # The other addresses in these files, such as the licence's, are in comments.
                content = re.sub(r"(?s)<!--.*?-->|<project\b.*?>", "", content)
                found += re.findall(r"https://[A-Za-z0-9./-]+", content)
    return _repositories(found)


def _ask_maven(tool: "Tool") -> Iterator[Registry]:
    installation = tool.path.resolve().parent.parent
    yield from _defaults_in([installation], _MAVEN_DEFAULTS)
    settings = installation / "conf/settings.xml"
    if settings.is_file():
        named = _read_maven_xml(settings.read_text("utf-8"))
        yield from (setting for setting in named if isinstance(setting, Registry))


def _ask_gradle(tool: "Tool") -> list[Registry]:
    return _defaults_in([tool.path.resolve().parent.parent], _GRADLE_DEFAULTS)


def _ask_gradle_wrappers(java: "Tool") -> list[Registry]:
    """Most people never install Gradle. They have the copies that `gradlew` has downloaded."""
    downloaded = places.expand("$GRADLE_USER_HOME/wrapper/dists", java.env)
    if not downloaded:
        return []
    return _defaults_in(downloaded.glob("*/*/gradle-*"), _GRADLE_DEFAULTS)


ECOSYSTEM = Ecosystem(
    "java",
    variables={
        "MVNW_REPOURL": _repositories,
        "MAVEN_OPTS": _read_java_proxies,
        "GRADLE_OPTS": _read_java_proxies,
        "JAVA_TOOL_OPTIONS": _read_java_proxies,
    },
    user_files={
        "~/.m2/settings.xml": _read_maven_xml,
        "$GRADLE_USER_HOME/gradle.properties": _read_java_proxies,
        "$GRADLE_USER_HOME/init.gradle*": _read_gradle_script,
        "$GRADLE_USER_HOME/init.d/*.gradle*": _read_gradle_script,
    },
    project_files={
        "pom.xml": _read_maven_xml,
        ".mvn/settings.xml": _read_maven_xml,
        "maven-wrapper.properties": _read_wrapper,
        "gradle-wrapper.properties": _read_wrapper,
        "*.gradle": _read_gradle_script,
        "*.gradle.kts": _read_gradle_script,
    },
    tools={"mvn": _ask_maven, "gradle": _ask_gradle, "java": _ask_gradle_wrappers},
)
