"""Finds out why bubblewrap cannot start on this machine, and how to fix that."""

import os
import platform
import sys
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.text import one_line

_INSTALL_COMMANDS = {
    "debian": "sudo apt install bubblewrap",
    "ubuntu": "sudo apt install bubblewrap",
    "fedora": "sudo dnf install bubblewrap",
    "rhel": "sudo dnf install bubblewrap",
    "amzn": "sudo dnf install bubblewrap",
    "arch": "sudo pacman -S bubblewrap",
    "suse": "sudo zypper install bubblewrap",
    "alpine": "sudo apk add bubblewrap",
    "gentoo": "sudo emerge sys-apps/bubblewrap",
    "void": "sudo xbps-install bubblewrap",
    "nixos": "nix-env -iA nixos.bubblewrap",
}
_APPARMOR_COMMAND = (
    "sudo apt install apparmor-profiles"
    " && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/"
    " && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)
# Each of these settings of the kernel forbids user namespaces when it is 0.
_NAMESPACE_SETTINGS = {"kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000}
_CONTAINER_MARKERS = (".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io")


@immutable
class Diagnosis:
    cause: Message
    fix: Message


def diagnose(complaint: str, config_file: Path, root: Path = Path("/")) -> Diagnosis:
    """Explain what `bubblewrap.trial` returned. The system's files are looked for under `root`."""
    if sys.platform != "linux":
        return Diagnosis(Message("sandbox_fixes.not_linux"), Message("sandbox_fixes.use_linux"))

    cause = Message("sandbox_fixes.not_installed")
    if complaint:
        cause = Message("sandbox_fixes.fails", complaint=one_line(complaint, 200))

    # The settings of the kernel cannot be changed from inside a container.
    if any(os.path.lexists(root / marker) for marker in _CONTAINER_MARKERS):
        fix = Message("sandbox_fixes.container", config_file=config_file)
        if not complaint:
            fix = Message("sandbox_fixes.container_or_install", fix=fix, install=_install())
        return Diagnosis(cause, fix)

    fixes = []
    if not complaint:
        fixes.append(_install())
    fixes += _kernel_fixes(root, is_installed=bool(complaint))
    if not fixes:
        fixes.append(Message("sandbox_fixes.unknown"))
    return Diagnosis(cause, Message("text.sentences", parts=fixes))


def _install() -> Message:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    for name in [release.get("ID", ""), *release.get("ID_LIKE", "").split()]:
        if name in _INSTALL_COMMANDS:
            return Message("sandbox_fixes.install_command", command=_INSTALL_COMMANDS[name])
    return Message("sandbox_fixes.install")


def _kernel_fixes(root: Path, *, is_installed: bool) -> list[Message]:
    fixes = []
    for name, value in _NAMESPACE_SETTINGS.items():
        if _kernel_setting(root, name) == "0":
            command = (
                f"echo '{name} = {value}' | sudo tee -a /etc/sysctl.d/99-user-namespaces.conf"
                " && sudo sysctl --system"
            )
            fixes.append(Message("sandbox_fixes.user_namespaces", command=command))

    if _kernel_setting(root, "kernel.apparmor_restrict_unprivileged_userns") != "1":
        return fixes
    # Ubuntu has had this profile from the start since 25.04. It holds only for /usr/bin/bwrap.
    if not (root / "etc/apparmor.d/bwrap-userns-restrict").exists():
        fixes.append(Message("sandbox_fixes.apparmor", command=_APPARMOR_COMMAND))
    elif is_installed:
        fixes.append(Message("sandbox_fixes.reload_apparmor"))
    return fixes


def _kernel_setting(root: Path, name: str) -> str | None:
    try:
        return (root / "proc/sys" / name.replace(".", "/")).read_text().strip()
    except OSError:
        return None
