"""Which .env files a run may leave for an agent that loads them."""

import pytest

from tasuki.runners import env_files
from tasuki.runners.gemini import runner as gemini


@pytest.mark.parametrize(
    ("text", "is_ordinary"),
    [
        ("NODE_ENV=test\nDATABASE_URL=postgres://me:word@localhost:5432/app\n", True),
        ("# GEMINI_API_KEY=\nGOOGLE_CLIENT_ID=1\nANTHROPIC_API_KEY=dummy", True),
        ("GOOGLE_GEMINI_BASE_URL=http://localhost", False),
        ("export LD_PRELOAD=./a.so", False),
        ("https_proxy: http://localhost", False),
        ("# A comment\rBASH_ENV=./a.sh", False),
        ("A=1\n\ufeffPYTHONPATH\u00a0\n=.", False),
    ],
)
def test_only_variables_that_steer_nothing_are_ordinary(tmp_path, text, is_ordinary):
    (tmp_path / ".env").write_bytes(text.encode())
    assert env_files.is_ordinary(tmp_path / ".env", gemini) == is_ordinary
