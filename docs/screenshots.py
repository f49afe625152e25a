"""python docs/screenshots.py [FOLDER]: pictures of the board that `tasuki demo` ends on.

Without a folder it makes the README's. With one, it puts there every view, in both themes and both languages.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import pexpect

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.browser import chromium
from support.machine import Machine
from support.paths import BIN, ROOT
from support.waiting import wait_until

VIEWS = {
    "board": "/",
    "lanes": "/?lanes=profile",
    "empty": "/?search=nothing",
    "new": "/new",
    "new-task": "/new?kind=task",
    "task": "/tasks/8",
    "relay": "/tasks/1?tab=runs",
    "transcript": "/tasks/1?tab=transcript&run=6",
    "graph": "/tasks/15?tab=graph",
    "edit": "/tasks/18?tab=edit",
    "review": "/tasks/1/review",
    "inbox": "/inbox",
    "profiles": "/profiles",
    "profile": "/profiles/implementer",
    "schedules": "/schedules",
    "stats": "/stats",
}
DESK, PHONE = {"width": 1600, "height": 900}, {"width": 390, "height": 844}


def demo(tasuki):
    terminal = pexpect.spawn(
        str(BIN / "tasuki"), ["demo"], env=tasuki.env, cwd=tasuki.folder, encoding="utf-8"
    )
    for choice in ("verify", "fix", "commit"):
        terminal.expect("\n> ", 60)
        terminal.sendline(choice)
    terminal.expect(r"(http://\S+)/(\?token=\w+)")
    wait_until(lambda: len(tasuki.json("inbox", "--board=demo")) == 3)
    return terminal


with tempfile.TemporaryDirectory() as home, chromium() as browser:
    tasuki = Machine(Path(home))
    try:
        terminal = demo(tasuki)
        url, token = terminal.match.groups()
        if not sys.argv[1:]:
            page = browser.new_page(
                viewport={"width": 1600, "height": 480}, device_scale_factor=1.5
            )
            page.goto(f"{url}/{token}")
            page.screenshot(path=ROOT / "docs/board.png")
        for folder, theme, (size, locale) in product(
            sys.argv[1:], ("light", "dark"), [(DESK, "en"), (PHONE, "ja")]
        ):
            page = browser.new_page(viewport=size, color_scheme=theme, locale=locale)
            page.goto(f"{url}/{token}")
            for name, path in VIEWS.items():
                page.goto(url + path)
                page.screenshot(path=Path(folder, f"{name}-{theme}-{locale}.png"))
            page.close()
    finally:
        tasuki.shut_down()
