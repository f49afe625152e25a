"""Commands, JSON keys, the REST API, MCP tools and the Python API may grow, but lose nothing."""

import pytest
from support.public_surface import RECORD, list_surface


@pytest.mark.sqlite
def test_everything_in_the_record_is_still_offered(tasuki):
    recorded = set(RECORD.read_text("utf-8").splitlines())

    missing = sorted(recorded - list_surface(tasuki))

    assert not missing, "These are no longer in the public surface:\n" + "\n".join(missing)
