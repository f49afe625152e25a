"""Tells from a test runner's own closing lines that it ran no test. Most of them call that a success."""

import re

_NONE = re.compile(
    r"""^[=\s]*( no\ tests\ ran | (\d+\ (skipped|deselected|warnings?),?\ )+in\ [\d.]+s  # pytest
      | Ran\ 0\ tests                                                                  # unittest
      | test\ result:\ ok\.\ 0\ passed                                                 # cargo
      | (\?|ok)\s.*\[no\ (test\ files|tests\ to\ run)\] | no\ packages\ to\ test       # go
      | [#ℹ]\ pass\ 0$ | 0\ passing | No\ tests\ found | No\ test\ files\ found        # node, mocha, jest, vitest
    )""",
    re.VERBOSE,
)
_SOME = re.compile(
    r"""\b[1-9]\d*\ (passed|failed|passing|failing|errors?)\b | ^Ran\ [1-9] | ^[#ℹ]\ (pass|fail)\ [1-9]
      | ^(ok|FAIL)\s(?!.*\[no\ tests\ to\ run\])""",
    re.VERBOSE,
)


class TestCount:
    def __init__(self) -> None:
        self._none = self._some = False

    def read(self, line: str) -> None:
        if not self._some:
            self._some = bool(_SOME.search(line[:500]))
            self._none = self._none or bool(_NONE.match(line[:500]))

    @property
    def empty(self) -> bool:
        return self._none and not self._some
