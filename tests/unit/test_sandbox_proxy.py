"""The sandbox's proxy and relay, between clients and servers on loopback."""

import socket
import threading
from base64 import b64encode
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address

import pytest
from support.files import write
from support.sandbox_network import Site, serving, talk
from support.waiting import wait_until

from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.sandbox.network import endpoints, proxy_settings, relay
from tasuki.sandbox.network.allow_list import AllowList
from tasuki.sandbox.network.proxy import Proxy

PASSWORD = "p@ss word"
LOGIN = "Basic " + b64encode(f"me:{PASSWORD}".encode()).decode()


class Network:
    """Looks names up in a table. Those in `remote` lead to loopback, but count as other machines."""

    def __init__(self, home, monkeypatch):
        self.home = home
        self.remote = {"site.test", "a.site.test", "files.test"}
        self.local = {"local.site.test", "localhost"}
        self.looked_up = []
        self.refused = []
        self._real_look_up = socket.getaddrinfo
        self._last = threading.local()
        monkeypatch.setattr(socket, "getaddrinfo", self._look_up)
        monkeypatch.setattr(endpoints, "is_local", lambda _: self._last.host not in self.remote)

    def _look_up(self, host, *args, **options):
        if host != "127.0.0.1":
            self.looked_up.append(host)
            if host not in self.remote | self.local:
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        self._last.host = host
        return self._real_look_up("127.0.0.1", *args, **options)

    @contextmanager
    def proxy(self, *granted, **variables):
        env = {"HOME": str(self.home), "PATH": "", **variables}
        allow_list = AllowList(granted, env, None, self.home / "cache")
        with serving(Proxy(allow_list, env, self.refused.append).handle) as address:
            yield lambda text: talk(address, text.encode()).decode()


@pytest.fixture
def network(tmp_path, monkeypatch):
    return Network(tmp_path, monkeypatch)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def upstream():
    with Site(login=LOGIN) as upstream:
        upstream.with_login = f"http://me:p%40ss%20word@127.0.0.1:{upstream.port}"
        yield upstream


def get(url, headers=""):
    return f"GET {url} HTTP/1.1\r\nHost: other.test\r\n{headers}\r\n"


def tunnel(host):
    return f"CONNECT {host} HTTP/1.1\r\nHost: {host}\r\n\r\n" + get("/")


def test_a_granted_host_is_reached_in_plain_and_through_a_tunnel(network, site):
    host = f"site.test:{site.port}"
    with network.proxy(host) as ask:
        assert ask(get(f"http://{host}/?a=b")).endswith("hello")
        assert ask(tunnel(host)).endswith("hello")
        ask(f"POST http://{host}/ HTTP/1.0\r\nContent-Length: 4\r\n\r\ndata")
    assert site.targets == ["/?a=b", "/", "/"]
    assert site.requests[0][2]["Host"] == host
    assert site.requests[2][3] == b"data"


def test_a_refusal_says_how_to_ask_and_looks_nothing_up(network):
    with network.proxy("site.test") as ask:
        status_line, *_, body = ask(tunnel("Other.Test.:443")).splitlines()
        assert " 403 " in ask(get("http://site.test:8080/"))
    assert status_line == f"HTTP/1.1 403 {body}"
    assert "refused other.test" in body
    assert "`hosts` argument of the `block` tool" in body
    assert network.looked_up == []
    assert network.refused == [
        SandboxAccess(AccessKind.HOST, "other.test"),
        SandboxAccess(AccessKind.HOST, "site.test:8080"),
    ]


def test_a_refusal_arrives_although_the_client_is_still_sending(network):
    upload = "POST http://other.test/ HTTP/1.1\r\nHost: x\r\nContent-Length: 3000000\r\n\r\n"
    with network.proxy() as ask:
        assert " 403 " in ask(upload + "x" * 3_000_000)


def test_a_second_request_on_a_connection_goes_nowhere(network, upstream):
    with network.proxy("site.test", http_proxy=upstream.with_login) as ask:
        reply = ask(get("http://site.test/") + get("http://other.test/"))
    assert "Connection: close" in reply
    assert upstream.targets == ["http://site.test/"]


def test_a_granted_name_does_not_lead_to_this_machine(network, site, upstream):
    granted = (f"*.site.test:{site.port}", f"127.0.0.1:{site.port}")
    for variables in ({}, {"https_proxy": upstream.with_login}):
        with network.proxy(*granted, **variables) as ask:
            for host in ("local.site.test", "127.0.0.1", "127.1", "[::ffff:127.0.0.1]"):
                assert "leads to this machine" in ask(tunnel(f"{host}:{site.port}"))
    assert site.requests == upstream.requests == []


@pytest.mark.parametrize("address", ["127.8.8.8", "0.0.0.0", "::1", "169.254.1.1", "fe80::1"])
def test_loopback_and_link_local_addresses_count_as_local(address):
    assert endpoints.is_local(ip_address(address))  # These are told by their number alone.


def test_the_users_own_registry_may_be_on_this_machine(network, site):
    index = f"http://local.site.test:{site.port}/"
    with network.proxy(PIP_INDEX_URL=index) as ask:
        assert ask(get(index)).endswith("hello")


def test_the_users_proxy_gets_its_password_and_only_allowed_requests(network, upstream):
    with network.proxy("only.test", ALL_PROXY=upstream.with_login) as ask:
        assert ask(get("http://only.test/")).endswith("hello")
        assert ask(tunnel("only.test:443")).endswith("hello")
        assert " 403 " in ask(tunnel("other.test:443"))
    assert upstream.targets == ["http://only.test/", "only.test:443", "/"]


def test_the_users_proxy_may_speak_socks(network):
    heard = []

    def socks(connection):
        for reply in (b"\5\2", b"\1\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.0 200 OK\r\n\r\nhello"):
            heard.append(connection.recv(1000))
            connection.sendall(reply)

    with (
        serving(socks) as (_, port),
        network.proxy("only.test", all_proxy=f"socks5h://me:pw@127.0.0.1:{port}") as ask,
    ):
        assert "hello" in ask(get("http://only.test/"))
    assert heard[:3] == [b"\5\2\0\2", b"\1\2me\2pw", b"\5\1\0\3\x09only.test\0\x50"]
    assert heard[3].startswith(b"GET / HTTP/1.1")


def test_the_users_proxy_is_no_destination(network, upstream):
    proxy = f"site.test:{upstream.port}"
    with network.proxy(proxy, http_proxy=proxy) as ask:
        assert " 403 " in ask(tunnel(proxy))
    assert upstream.requests == []


def test_the_password_of_the_users_proxy_is_in_no_reply(network, upstream):
    with network.proxy("site.test", http_proxy=upstream.with_login) as ask:
        error_page = ask(get("http://site.test/missing"))
        assert " 400 " in ask(get("http://site.test/").replace("GET", "TRACE"))
    assert " 404 " in error_page
    assert LOGIN not in error_page


def test_no_variable_inside_keeps_the_users_proxy():
    env = {
        "PIP_PROXY": "http://me:secret@proxy.test",
        "ftp_proxy": "http://me:secret@proxy.test",
        "GOPROXY": "https://modules.test",
        "MAVEN_OPTS": "-Xmx1g -Dhttps.proxyPassword=secret",
        "JAVA_TOOL_OPTIONS": "-Dhttp.proxyHost=proxy.test -Dhttp.proxyPassword=secret",
    }
    inside = env | proxy_settings.variables(env=env)
    assert "secret" not in str(inside)
    assert "proxy.test" not in str(inside)
    assert inside["MAVEN_OPTS"].startswith("-Xmx1g ")
    assert inside["GOPROXY"] == env["GOPROXY"]


@pytest.mark.parametrize("no_proxy", ["site.test", "x.test, .site.test", "*.site.test", "*"])
def test_no_proxy_is_followed(network, site, upstream, no_proxy):
    host = f"a.site.test:{site.port}"
    with network.proxy(host, https_proxy=upstream.with_login, NO_PROXY=no_proxy) as ask:
        assert ask(tunnel(host)).endswith("hello")
    assert upstream.requests == []


def test_a_tools_own_proxy_serves_its_registry_and_what_cannot_be_reached_directly(
    network, site, upstream
):
    npmrc = f"registry=https://packages.test\nhttps-proxy={upstream.with_login}\n"
    write(network.home, {".npmrc": npmrc})
    near = f"site.test:{site.port}"
    with network.proxy(near, "far.test") as ask:
        for host in ("packages.test:443", near, "far.test:443"):
            assert ask(tunnel(host)).endswith("hello")
    assert upstream.targets == ["packages.test:443", "/", "far.test:443", "/"]


def test_a_failure_beyond_the_proxy_is_explained_and_is_no_refusal(network, upstream):
    cases = {
        "": "Name or service not known",
        upstream.url: "answered with the status 407",
        "ftp://me:secret@127.0.0.1": "http:// or socks5://",
    }
    for proxy, cause in cases.items():
        with network.proxy("gone.test", all_proxy=proxy) as ask:
            for reply in (ask(tunnel("gone.test:443")), ask(get("http://gone.test/"))):
                assert reply.startswith("HTTP/1.1 502 ")
                assert cause in reply
                assert "secret" not in reply
    assert network.refused == []


@pytest.mark.parametrize(
    "text",
    [
        "\x16\x03\x01 nonsense\r\n\r\n",
        get("/"),
        get("ftp://site.test/"),
        get("http://site.test:99999/"),
        tunnel("a..b:443"),
        tunnel("[:443"),
    ],
)
def test_a_bad_request_is_told_so(network, text):
    with network.proxy("site.test") as ask:
        assert ask(text).startswith("HTTP/1.1 400 ")


def test_the_hosts_that_a_registry_sends_clients_to_are_allowed_and_remembered(network, upstream):
    upstream.pages |= {
        "index.test/simple/pip/": b'<a href="http://home.test/">x</a>'
        b'<a href="http://files.test/pip-1.whl#sha256=0">pip</a>',
        "files.test/pip-1.whl": "http://storage.test/signed?key=secret",
        "crates.test/config.json": b'{"api": "http://api.test", "dl": "http://dl.test/{crate}"}',
        "modules.test/golang.org/toolchain/@v/v0.0.1-go1.21.0.linux-amd64.zip": "http://zips.test/",
    }
    variables = {
        "http_proxy": upstream.with_login,
        "PIP_INDEX_URL": "http://index.test/simple",
        "CARGO_REGISTRIES_MINE_INDEX": "sparse+http://crates.test/",
        "GOPROXY": "http://modules.test,direct",
    }
    second_hosts = ["files.test", "storage.test", "dl.test", "zips.test"]
    with network.proxy(**variables) as ask:
        assert " 403 " in ask(get("http://files.test/"))
        assert upstream.requests == [], "only a registry that is in use is asked"
        for host in ["index.test", "crates.test", "modules.test", *second_hosts]:
            assert ask(get(f"http://{host}/")).endswith("hello"), host
        for host in ("home.test", "api.test"):
            assert " 403 " in ask(get(f"http://{host}/"))

    upstream.requests.clear()
    with network.proxy(**variables) as ask:
        for host in second_hosts:
            assert ask(get(f"http://{host}/")).endswith("hello"), host
    assert len(upstream.requests) == len(second_hosts)
    assert not any("secret" in path.read_text() for path in network.home.glob("cache/*"))


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_relayed_service_can_answer_after_the_client_has_finished(address):
    def count_bytes(connection):
        with connection.makefile("rb") as stream:
            connection.sendall(b"%d" % len(stream.read()))

    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        service = socket.create_server((address, 0), family=family)
    except OSError:
        pytest.skip("This machine has no IPv6.")
    entrance = socket.create_server(("127.0.0.1", 0))
    with ExitStack() as stack:
        stack.callback(relay.stop, service)
        stack.callback(relay.stop, entrance)
        relay.serve(service, count_bytes)
        relay.forward(entrance, lambda: relay.connect_to_localhost(service.getsockname()[1]))
        assert talk(entrance.getsockname(), b"x" * 5_000_000) == b"5000000"


def test_connections_beyond_the_limit_wait_for_their_turn(monkeypatch):
    monkeypatch.setattr(relay, "MOST_CONNECTIONS", 2)
    started = []

    def handle(connection):
        started.append(connection)
        connection.recv(1)

    with serving(handle) as address, ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(address)) for _ in range(3)]
        wait_until(lambda: len(started) == 2)
        clients[0].close()
        wait_until(lambda: len(started) == 3)
        assert started[0].fileno() == -1
