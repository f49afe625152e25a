"""Lists the environment variables that Tasuki may pass on to the processes that it starts."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from tasuki.host.folders import DATABASE

Env = Mapping[str, str]


def names(text: str) -> tuple[str, ...]:
    """Return the names in a text that lists them between spaces."""
    return tuple(text.split())


# These decide which way a request goes, and whom it trusts.
NETWORK = names("""
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
    NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO NODE_USE_SYSTEM_CA NODE_USE_ENV_PROXY
""")

# These say where packages come from. An address in them may hold a password.
MIRRORS = names("""
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_TRUSTED_HOST PIP_NO_INDEX
    UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_INSECURE_HOST
    UV_INDEX_STRATEGY UV_PYTHON_INSTALL_MIRROR
    npm_config_registry NPM_CONFIG_REGISTRY pnpm_config_registry PNPM_CONFIG_REGISTRY
    YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY BUN_CONFIG_REGISTRY
    CARGO_REGISTRIES_*_INDEX RUSTUP_DIST_SERVER MVNW_REPOURL BUNDLE_MIRROR__ALL
    GOPROXY GOSUMDB GOPRIVATE GONOPROXY GONOSUMDB GOINSECURE
""")

# These say where tools are installed, and where they keep their settings and caches.
_TOOL_PLACES = names("""
    PYENV_ROOT CONDA_PREFIX CONDARC PIP_CONFIG_FILE PIP_CACHE_DIR POETRY_CACHE_DIR PRE_COMMIT_HOME
    UV_CACHE_DIR UV_CONFIG_FILE UV_PYTHON_INSTALL_DIR
    NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH
    npm_config_userconfig NPM_CONFIG_USERCONFIG npm_config_cache NPM_CONFIG_CACHE
    CARGO_HOME RUSTUP_HOME GOPATH GOROOT GOENV GOCACHE GOMODCACHE
    JAVA_HOME MAVEN_HOME GRADLE_USER_HOME SDKMAN_DIR ANDROID_HOME DOTNET_ROOT CUDA_HOME
    RBENV_ROOT GEM_HOME GEM_PATH ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKROOT DEVELOPER_DIR
    COMPOSER_HOME
""")

# Every process of a run gets these.
BASICS = NETWORK + MIRRORS + _TOOL_PLACES
BASICS += names("""
    PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_* XDG_* __CF_USER_TEXT_ENCODING
    CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH CUDA_VISIBLE_DEVICES
    RUSTUP_TOOLCHAIN RUSTFLAGS CARGO_HTTP_CAINFO GOFLAGS GOTOOLCHAIN CGO_ENABLED
    COREPACK_INTEGRITY_KEYS
    PYENV_VERSION PIP_CERT UV_PYTHON UV_OFFLINE UV_NATIVE_TLS UV_SYSTEM_CERTS
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL
    GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL EMAIL
""")

# These go to the git and gh commands with which Tasuki itself commits, pushes and opens a pull
# request. No agent gets them.
PUBLISHING = names("""
    GH_* GITHUB_TOKEN GITHUB_ENTERPRISE_TOKEN SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS
    GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_* GNUPGHOME DBUS_SESSION_BUS_ADDRESS
""")

# With these, no command of an agent waits for a key.
UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0"}


def only(env: Env, allowed: Iterable[str]) -> dict[str, str]:
    """Return the variables that are allowed, by their name or by a pattern such as `LC_*`.

    The address and the password of the board's database are never among them.
    """
    withheld = {DATABASE}
    if env.get(DATABASE):
        withheld.add("PGPASSWORD")
    allowed_names = set(allowed)
    # Most patterns are ruled out by how they begin, which is much faster than compiling them.
    patterns = {name: name.partition("*")[0] for name in allowed_names if "*" in name}

    def is_allowed(name: str) -> bool:
        if name in withheld:
            return False
        possible = (pattern for pattern, start in patterns.items() if name.startswith(start))
        return name in allowed_names or any(fnmatchcase(name, pattern) for pattern in possible)

    return {name: value for name, value in env.items() if is_allowed(name)}


def database_variables(env: Env) -> dict[str, str]:
    """Return what libpq reads beside a shared board's address, for Tasuki's own processes."""
    if not env.get(DATABASE):
        return {}
    return {name: value for name, value in env.items() if name.startswith("PG")}
