"""Takes from a Python on Linux what macOS lacks. `support.macos` has each Python import it first.

It follows XNU's bsd/kern/kern_sysctl.c, kern_prot.c and kern_sig.c, and psutil's arch/osx/proc.c.
"""

import errno
import importlib
import os
import re
import resource
import select
import socket
import sys
import sysconfig
import types
from contextlib import suppress

import psutil  # It must choose its code for Linux before the platform's name changes.

LINUX_ONLY = {
    os: """
        O_PATH O_TMPFILE O_NOATIME O_DIRECT copy_file_range eventfd fdatasync getresuid getxattr
        listxattr memfd_create pidfd_open pipe2 posix_fadvise posix_fallocate sched_getaffinity
        setns setxattr splice unshare waitid
    """,
    resource: "prlimit",
    select: "epoll",
    socket: "MSG_CMSG_CLOEXEC SOCK_CLOEXEC SOCK_NONBLOCK SO_PEERCRED TCP_KEEPIDLE",
    importlib.import_module("_socket"): "MSG_CMSG_CLOEXEC SOCK_CLOEXEC SOCK_NONBLOCK SO_PEERCRED",
    importlib.import_module("_signal"): "pidfd_send_signal sigtimedwait sigwaitinfo SIGRTMIN",
}
APPLES_PROGRAMS = re.compile(r"(/usr)?/s?bin/(?!python|node)")
LONGEST_SOCKET_PATH = 103

real_environ = psutil.Process.environ
real_getsid = os.getsid
real_killpg = os.killpg
real_socketpair = socket.socketpair


def environ(process):
    """The kernel leaves out the variables of Apple's own programs."""
    if APPLES_PROGRAMS.match(psutil.Process(process.pid).exe()):
        return {}
    return real_environ(process)


def is_zombie(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return False


def getsid(pid):
    """A zombie is not found."""
    if is_zombie(pid or os.getpid()):
        raise ProcessLookupError(errno.ESRCH, "No such process")
    return real_getsid(pid)


def killpg(group, number):
    """A group that has only zombies gives an error."""
    real_killpg(group, 0)
    for pid in psutil.pids():
        with suppress(ProcessLookupError):
            if os.getpgid(pid) == group and not is_zombie(pid):
                return real_killpg(group, number)
    raise PermissionError(errno.EPERM, "Operation not permitted")


def socketpair(family=socket.AF_UNIX, kind=socket.SOCK_STREAM, protocol=0):
    if kind == socket.SOCK_SEQPACKET:
        raise OSError(errno.EPROTONOSUPPORT, "Protocol not supported")
    return real_socketpair(family, kind, protocol)


def refuse_what_macos_lacks(event, arguments):
    """Only psutil may read /proc, and a socket's name is a short path."""
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc"):
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("psutil"):
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", arguments[0])
    elif event in ("socket.bind", "socket.connect") and arguments[0].family == socket.AF_UNIX:
        name = os.fsencode(arguments[1])
        if len(name) > LONGEST_SOCKET_PATH or name.startswith(b"\0"):
            raise OSError("AF_UNIX path too long")


def load_what_depends_on_the_real_platform():
    sysconfig.get_config_vars()
    sys.modules["_scproxy"] = types.SimpleNamespace(_get_proxy_settings=dict, _get_proxies=dict)


load_what_depends_on_the_real_platform()
for module, names in LINUX_ONLY.items():
    for name in names.split():
        vars(module).pop(name, None)
psutil.Process.environ = environ
os.getsid = getsid
os.killpg = killpg
socket.socketpair = socketpair
sys.addaudithook(refuse_what_macos_lacks)
sys.platform = "darwin"
