"""A sandbox gets the mirrors and certificates in the user's settings, and none of the logins."""

import json
import tomllib
from xml.etree import ElementTree

import pytest
from support.files import write

from tasuki.sandbox.mounts import View
from tasuki.sandbox.network import proxy_settings
from tasuki.sandbox.user_tools import tool_settings

# Each file has one mirror that must stay. All that has SECRET or outer-proxy must go.
FILES = {
    ".npmrc": """
        @auth0:registry=https://mirror.example/npm
        //mirror.example/npm/:_authToken=SECRET
        https://mirror.example/:_authToken=SECRET
        _auth = /SECRET
        //mirror.example/:_password="SECRET"
        ; _old=SECRET
        key="-----BEGIN SECRET"
        https-proxy=http://outer-proxy:8080
    """,
    ".config/pip/pip.conf": """
        [global]
        proxy = outer-proxy:8080
        extra-index-url =
            https://me:SECRET@with@mirror.example/simple  # The old one was SECRET.
            https://other.example/simple?sig=SECRET
    """,
    ".yarnrc": """
        registry "https://mirror.example"
        "//mirror.example/:_authToken" "SECRET"
    """,
    ".yarnrc.yml": """
        npmScopes:
          team:
            npmAuthToken: >-
              SECRET
            npmRegistryServer: "https://mirror.example"
          other: {npmRegistryServer: "https://other.example",npmAuthIdent: "me:SECRET"}
        httpsProxy: "http://outer-proxy"
    """,
    ".condarc": """
        proxy_servers:
          https: http://outer-proxy
        channels:
          - https://mirror.example/t/SECRET/main
    """,
    ".config/go/env": """
        GOPROXY=https://mirror.example,https://me:SECRET@other.example,direct
        GOAUTH=echo SECRET
    """,
    ".config/uv/uv.toml": """
        [[index]]
        url = "https://me:SECRET@mirror.example/simple"
        default = true
    """,
    ".bundle/config": """
        ---
        BUNDLE_MIRROR__HTTPS://GEMS__EXAMPLE/: "https://me:SECRET@mirror.example/gems"
        BUNDLE_MIRROR__EXAMPLE: "me:SECRET"
        BUNDLE_GEMS__EXAMPLE: "SECRET"
        BUNDLE_HTTPS://GEMS__EXAMPLE/: "me:SECRET"
    """,
    ".config/composer/config.json": """
        {"config": {"github-oauth": {"code.example": "SECRET"}, "bearer": {"a.example": "SECRET"}},
         "repositories": {
           "main": {"type": "composer", "url": "https://me:SECRET@mirror.example/php",
                    "options": {"http": {"header": ["X-Team: SECRET"], "proxy": "outer-proxy"}}}}}
    """,
    ".composer/config.json": """
        {"repositories": [{"type": "composer", "url": "https://mirror.example/php?key=SECRET"},
                          {"type": "path", "url": "/SECRET"}]}
    """,
    ".cargo/config.toml": """
        [registries.team]
        index = "sparse+https://mirror.example/"
        token = "SECRET"
        [http]
        proxy = "outer-proxy"
        [env]
        ANYTHING = "SECRET"
    """,
    ".gradle/gradle.properties": """
        org.gradle.jvmargs=-Dmirror.example
        nexusPw=SECRET
    """,
    ".m2/settings.xml": """
        <settings xmlns="urn:settings">
          <!-- SECRET -->
          <servers><server><password>SECRET</password></server></servers>
          <proxies><proxy><host>outer-proxy</host></proxy></proxies>
          <mirrors><mirror><url>https://me:SECRET@mirror.example</url></mirror></mirrors>
          <profiles><profile><properties><db.pw>SECRET</db.pw></properties></profile></profiles>
        </settings>
    """,
}


def view_with(tmp_path, files, **variables):
    write(tmp_path / "home", files)
    env = {"HOME": str(tmp_path / "home"), **variables}
    return View(tool_settings.mounts(env, tmp_path / "copies"))


def cleaned(tmp_path, name, text):
    return view_with(tmp_path, {name: text}).outside_path(tmp_path / "home" / name).read_text()


@pytest.mark.parametrize("name", FILES)
def test_a_copy_has_the_mirror_and_no_login_or_proxy(tmp_path, name):
    text = cleaned(tmp_path, name, FILES[name])
    assert "mirror.example" in text
    assert "SECRET" not in text
    assert "outer-proxy" not in text


def test_other_settings_keep_their_meaning(tmp_path):
    text = """
        [target.'cfg(target_os = "linux")']
        rustflags = ["-C", 'a\\b "é" 😀']
        [build]
        jobs = 4
        incremental = false
    """
    assert tomllib.loads(cleaned(tmp_path, ".cargo/config.toml", text)) == tomllib.loads(text)


@pytest.mark.parametrize("repositories", [{"default": False}, [{"default": False}]])
def test_composer_keeps_its_certificates_and_what_is_turned_off(tmp_path, repositories):
    settings = {"config": {"cafile": "/ca.pem"}, "repositories": repositories}
    assert json.loads(cleaned(tmp_path, ".composer/config.json", json.dumps(settings))) == settings


@pytest.mark.parametrize("text", ["{SECRET", '["SECRET"]', '{"repositories": ["SECRET", 1]}'])
def test_composer_gets_empty_settings_for_broken_ones(tmp_path, text):
    assert cleaned(tmp_path, ".composer/config.json", text) == "{}\n"


def test_maven_gets_the_sandboxs_proxy(tmp_path):
    text = cleaned(tmp_path, ".m2/settings.xml", FILES[".m2/settings.xml"])
    ports = ElementTree.fromstring(text).findall("proxies/proxy/port")
    assert [port.text for port in ports] == [str(proxy_settings.PORT)] * 2


@pytest.mark.parametrize("name", [".cargo/config.toml", ".m2/settings.xml"])
def test_nothing_is_kept_of_a_file_that_cannot_be_parsed(tmp_path, name):
    assert "SECRET" not in cleaned(tmp_path, name, "<SECRET = [")


def test_the_certificates_and_packages_that_settings_name_are_shown(tmp_path):
    home = tmp_path / "home"
    files = dict.fromkeys(
        ["secrets/ca.pem", "wheels/a.whl", "index/a", "more/b.whl", "client.pem"], ""
    )
    files[".npmrc"] = "cafile=~/secrets/ca.pem\n"
    files[".config/pip/pip.conf"] = f"""
        [global]
        find-links = {home}/wheels
        extra-index-url = file://{home}/index file://{home}
        client-cert = {home}/client.pem
    """
    view = view_with(tmp_path, files, PIP_FIND_LINKS=f"{home}/more")
    shown = [name for name in files if view.can_read(home / name)]
    assert shown == ["secrets/ca.pem", "wheels/a.whl", "index/a", "more/b.whl"]


def test_only_the_variables_for_mirrors_lose_their_passwords():
    address = "https://me:SECRET@mirror.example/simple"
    assert tool_settings.without_secrets({"PIP_INDEX_URL": address, "LISTED": address}) == {
        "PIP_INDEX_URL": "https://mirror.example/simple",
        "LISTED": address,
    }
