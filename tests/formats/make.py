"""Dumps a small board as SQL: `python tests/formats/make.py > tests/formats/N.sql`, once, when format N is released."""

import sys
import tempfile
from pathlib import Path

import apsw.shell

sys.path.insert(0, str(Path(__file__).parent.parent))
from support.files import write
from support.machine import Machine

with tempfile.TemporaryDirectory() as folder:
    tasuki = Machine(Path(folder))
    tasuki.env["PATH"] = "/usr/bin:/bin"
    write(
        tasuki.home,
        {
            "workflows/two.toml": """
                [steps]
                first = {run = "true"}
                second = {run = "true", after = ["first"], start = "manual"}
            """
        },
    )
    survey = """echo working; echo attached > data.txt; tasuki attach 1 data.txt
        tasuki complete --summary 'Found 3.' --metadata '{"n": 3}' --report '# Report'"""
    tasuki.add(
        "調査する",
        "--body",
        "本文",
        "--tenant",
        "acme",
        "--key",
        "survey",
        "--run",
        survey,
        "--check",
        "true",
    )
    tasuki.add(
        "Choose",
        "--after",
        1,
        "--run",
        "cat; grep Answer: $TASUKI_BRIEFING || tasuki block Which? --choice left",
    )
    tasuki.add("Later", "--to", "planner", "--at", "2099-01-01")
    tasuki("comment", 1, "A comment.")
    tasuki("run", "two", "A workflow")
    tasuki.dispatch_until_idle()
    db = apsw.Connection(str(tasuki.home / "boards/default/board.db"))
    db.execute("UPDATE runs SET host = 'host'")
    for private in (folder, str(Path(__file__).parent.parent.parent)):
        db.execute("UPDATE frozen SET data = replace(data, ?, '')", [private])
        for table, column in (("transcripts", "text"), ("runs", "activity")):
            db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '')", [private])
    with tempfile.TemporaryFile("w+", encoding="utf-8") as dump:
        apsw.shell.Shell(db=db, stdout=dump).process_command(".dump")
        dump.seek(0)
        sys.stdout.writelines(line for line in dump if not line.startswith("--") and line.strip())
