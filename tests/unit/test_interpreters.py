"""The sandbox and fleets agree on which programs run a script."""

import pytest

from tasuki.config import templating
from tasuki.domain.errors import Invalid
from tasuki.runners import own_scripts


@pytest.mark.parametrize("program", ["sh", "zsh", "python3.12", "node", "perl", "php", "ruby"])
def test_an_interpreters_script_is_shown_in_the_sandbox_and_is_never_a_cell(program):
    assert __file__ in map(str, own_scripts.started_by(f"{program} '{__file__}'"))
    with pytest.raises(Invalid):
        templating.command(f"{program} <(echo {{x}})", {"x": "a"})
