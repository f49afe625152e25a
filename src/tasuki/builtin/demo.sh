#!/bin/sh
# The demo's repository, and its roles. They stand in for agents, and reach the board as any command can.
set -eu

working() { echo "$1"; sleep 0.7; }

client() {
    cat > client.py <<END
"""A very small HTTP client."""

ATTEMPTS = 3


def get(url, send):
    """Return the body that send(url) gives, trying again after a connection error."""
    for _ in range($1):
        try:
            return send(url)
        except ConnectionError:
            continue
    return send(url)
END
}

case $1 in
repository)
    mkdir .tasuki
    cat > client.py <<'END'
"""A very small HTTP client."""


def get(url, send):
    """Return the body that send(url) gives."""
    return send(url)
END
    cat > test_client.py <<'END'
import unittest
from unittest.mock import Mock

import client


class GetTest(unittest.TestCase):
    def test_returns_the_body(self):
        self.assertEqual(client.get("/a", Mock(return_value="ok")), "ok")
END
    cat > .tasuki/config.toml <<END
[checks]
test = '''"$2" -B -m unittest'''
lint = '''"$2" -W error -m compileall -q client.py test_client.py'''
END
    git init -q
    git config user.name "Tasuki demo"
    git config user.email demo@example.invalid
    git config commit.gpgsign false
    git config core.hooksPath .git/hooks
    git add .
    git commit -qm "feat: add a small HTTP client"
    ;;
planner)
    working "Read client.py"
    working "Read test_client.py"
    tasuki complete --summary "Loop in get(), and let the last error through." --report-file - <<'END'
**Outcome**: `client.get` survives up to two connection errors, and raises the third.

**Steps**

1. `client.py`: add `ATTEMPTS = 3`, and try again on `ConnectionError`.
2. `test_client.py`: cover a request that recovers, and one that never does.
END
    ;;
explorer)
    working "Grep get("
    tasuki complete --summary "All requests go through client.get." --report-file - <<'END'
- `client.py:4`: `get` calls `send` once. It has no other callers.
- Tests use `unittest` with a `Mock` for `send`.
END
    ;;
implementer)
    working "Edit client.py"
    if grep -q "The checks failed" "$TASUKI_BRIEFING"; then
        client "ATTEMPTS - 1"
        tasuki complete --summary "Fixed the count: the call after the loop is the last attempt." \
            --report 'The test was right: `get` made four attempts. The loop now leaves the last one to the final call.'
        exit
    fi
    client ATTEMPTS  # one too many, on purpose
    working "Edit test_client.py"
    grep -q test_gives_up test_client.py || cat >> test_client.py <<'END'

    def test_recovers(self):
        self.assertEqual(client.get("/a", Mock(side_effect=[ConnectionError, "ok"])), "ok")

    def test_gives_up_after_three_attempts(self):
        send = Mock(side_effect=ConnectionError)
        self.assertRaises(ConnectionError, client.get, "/a", send)
        self.assertEqual(send.call_count, 3)
END
    tasuki complete --summary "client.get tries again after a connection error." \
        --report '`client.py` has the retry loop, and `test_client.py` two new tests. I have not run them.'
    ;;
surveyor)
    tasuki remember "Compare libraries by their documented behaviour, not by their stars."
    tasuki complete --summary "Three libraries retry by default." --report-file - <<'END'
| Library | Attempts | Back-off |
|---|---|---|
| A | 3 | doubling |
| B | 2 | fixed |
| C | 5 | doubling, with jitter |
END
    ;;
load-tester)
    for round in $(seq 100); do
        echo "Round $round of 100: 50 requests, every fifth connection dropped"
        sleep 2
    done
    ;;
release-writer)
    if grep -q "Answers from the person" "$TASUKI_BRIEFING"; then
        tasuki complete --summary "Numbered the release as you said."
    else
        tasuki block "Retries change how long a failing call takes. Is this a **minor** or a **patch** release?" \
            --choice minor --choice patch
    fi
    ;;
committer)
    working "Read the latest commits"
    tasuki complete --summary "feat: retry failed requests"
    ;;
esac
