"""The rules for paths in an agent's own settings become mounts."""

import pytest
from support.files import write

from tasuki.domain.profiles import Tool
from tasuki.runners.restricted_mounts import mounts_for
from tasuki.runners.restrictions import PathRule
from tasuki.sandbox.mounts import Mode, Mount, View

FILES = ("work/.env", "work/api/.env", "work/keys/a.pem", "work/.venv/ca.pem", "elsewhere/.env")


@pytest.mark.parametrize(
    ("reads", "edits", "expected"),
    [
        (["**/.env"], [], {".env": Mode.HIDDEN, "api/.env": Mode.HIDDEN}),
        (["work/**/*.pem"], [], {"keys/a.pem": Mode.HIDDEN}),
        (["work/keys/**"], ["work/keys/*"], {"keys": Mode.HIDDEN}),
        (["work/.env"], ["work/.env", "w*/api"], {".env": Mode.HIDDEN, "api": Mode.READ}),
        (["work/missing", "elsewhere/**"], ["elsewhere/.env"], {}),
    ],
)
def test_only_files_that_exist_inside_are_covered(tmp_path, reads, edits, expected):
    write(tmp_path, dict.fromkeys(FILES, "x"))
    workspace = tmp_path / "work"
    rules = [PathRule(Tool.READ, f"{tmp_path}/{pattern}") for pattern in reads]
    rules += [PathRule(Tool.EDIT, f"{tmp_path}/{pattern}") for pattern in edits]

    mounts = mounts_for(rules, workspace, View([Mount(workspace, Mode.WRITE)]))

    assert {str(mount.path.relative_to(workspace)): mount.mode for mount in mounts} == expected
