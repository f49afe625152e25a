"""Starts the model service for a provider, unless it runs already."""

import json
import os
import socket
from contextlib import chdir
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from tasuki.domain.providers import Api, Provider, ProviderSettings
from tasuki.host import environment, locks, preload, processes, sockets

_PROVIDER = "TASUKI_PROVIDER"  # Other users could read a command line, but not a variable.
_MODULE = f"{__package__}.model_service"


def start(home: Path, provider: Provider) -> str:
    """Return the path of the service's socket. It takes connections while the service loads.

    Runs share a service only if they have the same settings, key, proxy and version of Tasuki.
    """
    env = environment.only(os.environ, environment.NETWORK)
    env |= {_PROVIDER: json.dumps(asdict(provider)), "TASUKI_HOME": str(home)}
    identity = json.dumps([env, __file__, preload.installed_at()], sort_keys=True)
    folder = log_of(home).parent
    path = folder / sha256(identity.encode()).hexdigest()[:16]

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locks.holding(folder / "lock"):
        if not _is_listening(path):
            with sockets.listen(path) as listener:
                argv = [*processes.PYTHON, "-m", _MODULE, str(path), str(listener.fileno())]
                processes.detach(argv, env, log_of(home), keep=[listener.fileno()])
    return str(path)


def log_of(home: Path) -> Path:
    return home / "models" / "errors.log"


def own_provider() -> Provider:
    """Return the provider that this service was started for."""
    values = json.loads(os.environ[_PROVIDER])
    values["api"] = Api(values["api"])
    values["settings"] = ProviderSettings(**values["settings"])
    return Provider(**values)


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, chdir(path.parent):
        return probe.connect_ex(path.name) == 0
