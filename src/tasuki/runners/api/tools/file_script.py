"""Reads, searches or changes a file, inside the sandbox: `python -I -S file_script.py`.

It reads [tool, arguments, room] as JSON, and prints the result as JSON, in about `room` bytes.
If it fails, its standard error tells the model why. It imports nothing of Tasuki, to start fast.
"""

import json
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

_LARGEST_FILE = 25 << 20  # A larger file is neither edited nor shown as an image.
_LARGEST_TO_CHECK = 500_000
_SHORT_FILE = 3000  # It is always shown whole.
_ROOM_FOR_MARK = 100
_LONGEST_MATCH = 300
_WOULD_LOSE = (
    "Nothing has changed, because `write` would remove much of what the file has now. "
    "Give the whole file, with all that stays."
)


class Failed(Exception):
    pass


def read(path: Path, room: int, line: int) -> dict[str, str]:
    first = max(line, 1)
    if path.is_dir():
        names = sorted(map(_name_in_listing, path.iterdir()))
        return {"text": _page(names[first - 1 :], first, room) or "The folder is empty."}

    _require_file(path)
    with path.open("rb") as file:
        is_binary = b"\0" in file.read(8000)
    if is_binary:
        from base64 import b64encode

        return {"base64": b64encode(_content_of(path)).decode()}

    if path.stat().st_size < min(_SHORT_FILE, room):  # A weak model makes up line numbers.
        first = 1
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = (text.rstrip("\n") for text in islice(file, first - 1, None))
        page = _page(lines, first, room)
    if page or first == 1:
        return {"text": page or "The file is empty."}
    return {"text": f"The file ends before line {first}. Leave out `line` to read it."}


def search(path: Path, room: int, pattern: str) -> dict[str, str]:
    """git searches outside a repository too, and leaves out what is ignored."""
    import subprocess

    folder, names = path, "."
    while not folder.is_dir():
        folder = folder.parent
        names = str(path.relative_to(folder))
    if not path.exists() and not set(names) & set("*?["):
        raise FileNotFoundError
    names = names.replace("**/", "*")  # In git's patterns, `*` already passes through folders.

    options = ["--no-index", "--exclude-standard", "--no-color", "-I", "-n", "-P"]
    argv = ["git", "-c", "core.quotePath=false", "grep", *options, "-e", pattern, "--", names]
    prefix = f"{_shown(folder)}/".removeprefix("./")
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, cwd=folder, stdout=pipe, stderr=pipe, errors="replace") as git:
        assert git.stdout and git.stderr
        matches = (prefix + match.rstrip("\n")[:_LONGEST_MATCH] for match in git.stdout)
        shown, has_more = _fitting(matches, room)
        if has_more:
            git.kill()
            shown.append("[There are more matches. Search more narrowly.]")
        elif not shown and git.wait() > 1:
            raise Failed(git.stderr.read())
    return {"text": "\n".join(shown) or "Nothing matches."}


def edit(path: Path, room: int, old: str, new: str, is_guarded: bool = False) -> dict[str, str]:
    """Every byte outside `old` stays as it is, whatever the file's encoding."""
    _require_file(path)
    content = _content_of(path)
    if old == new:
        raise Failed("`old` and `new` are the same, so nothing would change.")
    if not new.isascii() and not _is_utf8(content):
        raise Failed("The file is not in UTF-8. Change it with a command that keeps its encoding.")

    if old:
        changed = _replaced(content, old, new, room)
    else:
        changed = _appended(content, new)
    if is_guarded:
        _require_valid_python(path, content, changed, room)
    path.write_bytes(changed)
    return {"text": f"Changed {_shown(path)}."}


def _appended(content: bytes, new: str) -> bytes:
    added = new.encode()
    if content and not content.endswith(b"\n"):
        added = b"\n" + added
    if _has_windows_line_ends(content):
        added = _for_windows(added)
    return content + added


def _replaced(content: bytes, old: str, new: str, room: int) -> bytes:
    if "\n" not in old and old.encode() not in content:  # Some models escape line ends twice.
        old, new = old.replace("\\n", "\n"), new.replace("\\n", "\n")
    old_bytes, new_bytes = old.encode(), new.encode()
    if _has_windows_line_ends(content) or old_bytes not in content:  # Line ends can be mixed.
        old_bytes, new_bytes = _for_windows(old_bytes), _for_windows(new_bytes)
    count = content.count(old_bytes)
    if count > 1:
        raise Failed(f"`old` is in the file {count} times. Include more of the lines around it.")
    if not count:
        raise Failed(_not_found(content.decode(errors="replace"), old, room))
    return content.replace(old_bytes, new_bytes)


def write(path: Path, room: int, content: str, is_guarded: bool = False) -> dict[str, str]:
    """`is_guarded` is for a weak model, which often sends only a part of the file."""
    data = content.encode()
    if path.exists():
        _require_file(path)
        with path.open("rb") as file:
            before = file.read(_LARGEST_TO_CHECK + 1)
        if before.partition(b"\n")[0].endswith(b"\r"):
            data = _for_windows(data)
        if before.startswith(BOM_UTF8) and not data.startswith(BOM_UTF8):  # `read` hides it.
            data = BOM_UTF8 + data
        if is_guarded and _drops_most_lines(before, data):
            raise Failed(_WOULD_LOSE)
        if is_guarded:
            _require_valid_python(path, before, data, room)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return {"text": f"Wrote {_shown(path)}."}


def _drops_most_lines(before: bytes, after: bytes) -> bool:
    old = {line.strip() for line in before.splitlines()} - {b""}
    dropped = old - {line.strip() for line in after.splitlines()}
    return len(dropped) > len(old) / 2


def _require_valid_python(path: Path, before: bytes, after: bytes, room: int) -> None:
    """Refuse a change that breaks a Python file, which a weak model can seldom repair."""
    if path.suffix != ".py" or max(len(before), len(after)) > _LARGEST_TO_CHECK:
        return
    error = _syntax_error(after)
    if not error or _syntax_error(before):
        return
    line = error.lineno or 1
    problem = (
        f"Nothing has changed, because Python 3.{sys.version_info.minor} could not read the "
        f"result: {error.msg}. Correct your text, and mind the indentation. The result would be:"
    )
    around = after.decode(errors="replace").splitlines()[max(line - 4, 0) : line + 3]
    shown, _ = _fitting(around, room - len(problem))
    raise Failed("\n".join([problem, *shown]))


def _syntax_error(content: bytes) -> SyntaxError | None:
    try:
        compile(content, "", "exec")
    except SyntaxError as error:
        return error
    return None


def _name_in_listing(path: Path) -> str:
    name = os.fsencode(path.name).decode(errors="replace")
    if path.is_dir():
        return f"{name}/"
    return name


def _page(lines: Iterable[str], first: int, room: int) -> str:
    longest = room - _ROOM_FOR_MARK
    shown, has_more = _fitting((_shortened(line, longest) for line in lines), room)
    if has_more:
        shown.append(f"[There is more. Read on with line {first + len(shown)}.]")
    return "\n".join(shown)


def _shortened(line: str, longest: int) -> str:
    data = line.encode()
    if len(data) <= longest:
        return line
    return data[:longest].decode(errors="ignore") + "[… the rest of this line is cut]"


def _fitting(lines: Iterable[str], room: int) -> tuple[list[str], bool]:
    """Return the first lines that fit, and whether there are more."""
    shown: list[str] = []
    for line in lines:
        room -= len(line.encode(errors="replace")) + 1
        if room < 0:
            return shown, True
        shown.append(line)
    return shown, False


def _not_found(content: str, old: str, room: int) -> str:
    """Show the place that the model has probably meant, so that it can copy the text."""
    from difflib import get_close_matches

    lines = content.splitlines()
    stripped = [line.strip() for line in lines]
    wanted = old.strip().splitlines() or [""]
    problem = "`old` is not in the file, so nothing has changed."
    for closest in get_close_matches(wanted[0].strip(), stripped, n=1):
        start = stripped.index(closest)
        shown, _ = _fitting(lines[start : start + len(wanted) + 2], room)
        return "\n".join([f"{problem} The most similar lines are:", *shown])
    return f"{problem} Read the file, and copy the text exactly."


def _require_file(path: Path) -> None:
    """Opening a pipe or a device could wait for ever."""
    path.stat()
    if not path.is_file():
        raise Failed(f"{_shown(path)} is not a regular file.")


def _content_of(path: Path) -> bytes:
    if path.stat().st_size > _LARGEST_FILE:
        raise Failed(f"{_shown(path)} is too large for this tool.")
    return path.read_bytes()


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content


def _has_windows_line_ends(content: bytes) -> bool:
    return 0 < content.count(b"\n") == content.count(b"\r\n")


def _for_windows(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def _shown(path: Path) -> str:
    if path.is_relative_to(Path.cwd()):
        return os.path.relpath(path)
    return str(path)


def _missing(path: Path) -> str:
    """A weak model guesses at names, so it is told what is really there."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    listing = read(folder, 500, 1)["text"].replace("\n", ", ")
    return f'{_shown(path)} does not exist. The folder "{_shown(folder)}" has: {listing}'


def main() -> None:
    name, arguments, room = json.load(sys.stdin)
    tools: dict[str, Any] = {"read": read, "search": search, "edit": edit, "write": write}
    path = Path(arguments.pop("path"))
    try:
        json.dump(tools[name](path, room, **arguments), sys.stdout)
    except FileNotFoundError as error:
        sys.exit(str(error) if error.filename == "git" else _missing(path))
    except OSError as error:
        sys.exit(f"{_shown(path)}: {error.strerror}")
    except (Failed, UnicodeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
