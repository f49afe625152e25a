"""Lists the well-known places of credentials, which a sandbox hides even in a folder that it shows.

Settings files that hold a token beside other things are not here: `tool_settings` cleans them.
"""

import os
from pathlib import Path

from tasuki.host.environment import Env, names
from tasuki.sandbox import places

_KEYS = """
    ~/.ssh ~/.gnupg $GNUPGHOME ~/.password-store $PASSWORD_STORE_DIR ~/.pki ~/.vault-token
    $XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd $XDG_DATA_HOME/python_keyring
    $XDG_CONFIG_HOME/sops $XDG_CONFIG_HOME/op ~/.1password ~/.Xauthority
    ~/.netrc $NETRC ~/.authinfo ~/.pgpass $PGPASSFILE ~/.my.cnf ~/.mylogin.cnf
    ~/.bash_history ~/.zsh_history $XDG_DATA_HOME/fish/fish_history
"""
_GIT_HOSTS = """
    ~/.git-credentials $XDG_CONFIG_HOME/git/credentials ~/.git-credential-cache
    $XDG_CACHE_HOME/git/credential $XDG_CONFIG_HOME/gh $GH_CONFIG_DIR $XDG_CONFIG_HOME/hub
    $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/github-copilot
"""
_CLOUDS = """
    ~/.aws $AWS_SHARED_CREDENTIALS_FILE $AWS_CONFIG_FILE ~/.azure $AZURE_CONFIG_DIR
    $XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS ~/.boto ~/.s3cfg
    ~/.oci ~/.fly/config.yml $XDG_CONFIG_HOME/doctl $XDG_CONFIG_HOME/rclone
    ~/.terraformrc ~/.terraform.d/credentials.tfrc.json ~/.pulumi/credentials.json
    ~/.docker $DOCKER_CONFIG $XDG_CONFIG_HOME/containers/auth.json ~/.kube $KUBECONFIG
    $XDG_CONFIG_HOME/helm
"""
_REGISTRIES = """
    ~/.pypirc $XDG_CONFIG_HOME/pypoetry/auth.toml $XDG_DATA_HOME/uv/credentials
    $CARGO_HOME/credentials $CARGO_HOME/credentials.toml $XDG_CONFIG_HOME/pnpm/auth.ini
    ~/.gem/credentials $XDG_DATA_HOME/gem/credentials $GEM_HOME/credentials
    ~/.m2/settings-security.xml ~/.ivy2/.credentials ~/.sbt/.credentials ~/.nuget/NuGet
    ~/.composer/auth.json $XDG_CONFIG_HOME/composer/auth.json $COMPOSER_HOME/auth.json
    ~/.hex/hex.config
    $XDG_CACHE_HOME/huggingface/token $XDG_CACHE_HOME/huggingface/stored_tokens $HF_HOME/token
"""
_BROWSERS = """
    ~/.mozilla ~/.thunderbird ~/snap/firefox ~/snap/chromium ~/.var/app $XDG_CONFIG_HOME/mozilla
    $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium $XDG_CONFIG_HOME/BraveSoftware
    $XDG_CONFIG_HOME/microsoft-edge $XDG_CONFIG_HOME/vivaldi
"""
_AGENTS = """
    ~/.claude ~/.claude.json $CLAUDE_CONFIG_DIR ~/.codex $CODEX_HOME
    ~/.gemini $GEMINI_CLI_HOME/.gemini $XDG_DATA_HOME/opencode $XDG_CONFIG_HOME/opencode
"""
_PLACES = names(_KEYS + _GIT_HOSTS + _CLOUDS + _REGISTRIES + _BROWSERS + _AGENTS)

# Only root can read the secrets in these.
_PLACES_OF_ROOT = names("""
    /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private
    /etc/pki/tls/private /etc/letsencrypt /etc/wireguard /etc/krb5.keytab /etc/apt/auth.conf
    /etc/apt/auth.conf.d /etc/NetworkManager/system-connections /etc/kubernetes /etc/rancher
""")


def hidden(env: Env) -> list[Path]:
    """Return the real paths of the credentials that exist.

    A variable moves a place, but the usual place may still hold an older login, so both count.
    """
    paths = places.existing(_PLACES, env)
    if os.geteuid() == 0:
        paths += places.existing(_PLACES_OF_ROOT, env)
    moved = tuple(place for place in _PLACES if place.startswith(("$XDG_", "$CARGO_HOME")))
    paths += places.existing(moved, {"HOME": env.get("HOME", "")})

    real_paths = dict.fromkeys(places.follow(path)[0] for path in dict.fromkeys(paths))
    too_wide = places.too_wide(env)
    # A user turns a file off by naming /dev/null, which must stay as it is.
    return [path for path in real_paths if path not in too_wide and not path.is_char_device()]
