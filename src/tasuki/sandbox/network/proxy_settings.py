"""Tells the programs in a sandbox to use its proxy. Every run imports this, so it is kept light."""

import os
import re
from contextlib import suppress

from tasuki.host.environment import Env, names
from tasuki.sandbox import places

ADDRESS = "127.0.0.1"
PORT = 13128  # It is below the ports that runs are given, and those that the kernel chooses.

# These are the sandbox's own loopback, where a command finds the server that another one started.
DIRECT_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0")

# All of them are set, so that none keeps the user's own proxy, whose address may hold a password.
# Yarn 2 and later read only their own, and npm and Cargo prefer their settings files to the first.
_PROXY_VARIABLES = names("""
    http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
    YARN_HTTP_PROXY YARN_HTTPS_PROXY npm_config_proxy npm_config_https_proxy CARGO_HTTP_PROXY
""")

# Java reads no variable for a proxy, but the scripts that start its build tools read these.
# JAVA_TOOL_OPTIONS would reach every Java program, but makes each of them print a line.
_JAVA_VARIABLES = names("MAVEN_OPTS GRADLE_OPTS JAVA_OPTS ANT_OPTS")
_OTHER_JAVA_VARIABLES = names("JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS SBT_OPTS")


def variables(port: int = PORT, env: Env | None = None) -> dict[str, str]:
    """Return the variables to set inside, over those of `env`. Other options for Java are kept."""
    env = env or {}
    other_proxies = [name for name in env if name.lower().endswith("_proxy")]
    result = dict.fromkeys([*_PROXY_VARIABLES, *other_proxies], f"http://{ADDRESS}:{port}")
    result["no_proxy"] = result["NO_PROXY"] = ",".join(DIRECT_HOSTS)
    result["NODE_USE_ENV_PROXY"] = "1"
    if _node_version(env) >= 22:  # Node would warn at each start. Older ones reject the option.
        own_options = env.get("NODE_OPTIONS", "")
        result["NODE_OPTIONS"] = f"{own_options} --disable-warning=UNDICI-EHPA".lstrip()

    java_options = (
        f"-Dhttp.proxyHost={ADDRESS} -Dhttp.proxyPort={port} "
        f"-Dhttps.proxyHost={ADDRESS} -Dhttps.proxyPort={port}"
    )
    other_java_variables = [name for name in _OTHER_JAVA_VARIABLES if name in env]
    for name in (*_JAVA_VARIABLES, *other_java_variables):
        own_options = re.sub(r"-Dhttps?\.(proxy|nonProxy)\S*", "", env.get(name, ""))
        result[name] = f"{own_options.strip()} {java_options}".lstrip()
    result["MAVEN_OPTS"] += " -Daether.connector.http.useSystemProperties=true"  # Maven 3.9
    return result


def _node_version(env: Env) -> int:
    """Return the major version of the Node on PATH, or 0. Starting it would take too long."""
    programs = [folder / "node" for folder in places.search_path(env)]
    node = next(filter(os.path.exists, programs), None)
    if node:
        with suppress(OSError):
            header = node.resolve().parent.parent / "include/node/node_version.h"
            for version in re.findall(rb"NODE_MAJOR_VERSION (\d+)", header.read_bytes()):
                return int(version)
    return 0
