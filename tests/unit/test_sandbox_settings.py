"""The sandbox's settings are read as people type them, and `doctor` knows each machine's fix."""

import json
import platform
import sys

import pytest
from support.files import write

from tasuki.config import settings
from tasuki.domain.errors import Invalid
from tasuki.sandbox.diagnosis import diagnose

DENIED = "bwrap: setting up uid map: Permission denied"
APPARMOR = {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}


@pytest.fixture
def read(tmp_path, monkeypatch):
    """`read(key, value)` returns the entries that one setting of the user's gives."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    home = tmp_path / "user/.local/share/tasuki"

    def read(key, value):
        write(home, {"config.toml": f"[sandbox]\n{key} = {json.dumps(value)}\n"})
        return [access.target for access in settings.of_user(home).sandbox.access]

    return read


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("hosts", [" API.Example.COM. ", "https://api.example.com/"], ["api.example.com"]),
        ("hosts", ["*.example.com", "example.com:08443"], ["*.example.com", "example.com:8443"]),
        ("hosts", "ｅｘａｍｐｌｅ．ｃｏｍ", ["example.com"]),
        ("hosts", ["例え.test", "[2001:db8::1]:22"], ["xn--r8jz45g.test", "[2001:db8::1]:22"]),
        ("ports", [5432, "5432", "６３７９", "localhost:80"], ["5432", "6379", "80"]),
        ("read", ["~/data/", "$HOME/data", "/srv//a b"], ["~/data", "/srv/a b"]),
        ("hosts", f"{'A' * 63}.example.com", [f"{'a' * 63}.example.com"]),
    ],
)
def test_an_entry_has_one_form_however_it_is_typed(read, key, typed, meant):
    assert read(key, typed) == meant


@pytest.mark.parametrize(
    ("key", "typed", "advice"),
    [
        ("hosts", "https://example.com/one/repo", "Write 'example.com'"),
        ("hosts", "localhost:5432", "under `ports`"),
        ("hosts", "a.example.com, b.example.com", "is not a host"),
        ("hosts", "*", "is not a host"),
        ("hosts", f"{'a' * 64}.example.com", "is not a host"),
        ("hosts", f"*.example.{'a' * 64}", "is not a host"),
        ("hosts", "example.com:https", "is not a port"),
        ("ports", 0, "from 1 to 65535"),
        ("ports", 65536, "from 1 to 65535"),
        ("ports", "3000-3010", "from 1 to 65535"),
        ("read", "data", "not a full path"),
        ("read", "~/data/*", "Name the folder itself"),
        ("read", "~", "whole home folder"),
        ("write", "/", "whole home folder"),
        ("write", "~/.local", "Tasuki's own files"),
        ("mode", "on", "auto, off"),
    ],
)
def test_a_wrong_entry_names_its_file_and_the_fix(read, key, typed, advice):
    with pytest.raises(Invalid) as raised:
        read(key, typed)
    assert "config.toml" in str(raised.value)
    assert advice in str(raised.value)


@pytest.mark.parametrize(
    ("release", "files", "complaint", "fixes"),
    [
        ({"ID": "rocky", "ID_LIKE": "rhel fedora"}, {}, "", ["sudo dnf install bubblewrap"]),
        ({"ID": "other"}, {}, "", ["your distribution's package"]),
        ({"ID": "ubuntu"}, APPARMOR, "", ["apt install bubblewrap", "apparmor-profiles"]),
        ({"ID": "ubuntu"}, APPARMOR, DENIED, ["apparmor_parser -r"]),
        ({}, {"proc/sys/user/max_user_namespaces": "0\n"}, DENIED, ["max_user_namespaces = "]),
        ({}, APPARMOR | {".dockerenv": ""}, DENIED, ['mode = "off"']),
        ({}, {}, DENIED, ["unshare --user"]),
    ],
)
def test_each_linux_gets_its_own_fix(tmp_path, monkeypatch, release, files, complaint, fixes):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    write(tmp_path, files)
    diagnosis = diagnose(complaint, tmp_path / "config.toml", tmp_path)
    assert complaint in str(diagnosis.cause)
    assert [fix for fix in fixes if fix not in str(diagnosis.fix)] == []


def test_macos_is_not_told_to_install_anything(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "virtual machine" in str(diagnose("", tmp_path / "config.toml").fix)
