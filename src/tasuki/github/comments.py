"""Reads the comments on issues and pull requests."""

from tasuki.github.graphql import Node

FIELDS = "id body createdAt isMinimized authorAssociation author { __typename login }"
# This begins the hidden marker in a comment that Tasuki wrote. It must never change, because
# comments that are already on GitHub have it.
MARKER = "<!-- tasuki "


def is_relevant(comment: Node) -> bool:
    """Say whether a comment has text, and was neither hidden by a maintainer nor Tasuki's own."""
    body = comment["body"]
    return bool(body.strip()) and not comment["isMinimized"] and MARKER not in body


def author_of(comment: Node) -> str:
    """Return the author's name on the board. GitHub calls a deleted account "ghost"."""
    author = comment["author"] or {}
    return f"github:{author.get('login', 'ghost')}"


def is_from_team(comment: Node) -> bool:
    """Say whether the author belongs to the repository's team.

    So does a bot that reviews, because the team has installed it.
    """
    if comment["authorAssociation"] in ("OWNER", "MEMBER", "COLLABORATOR"):
        return True
    is_in_review = "state" in comment  # Only reviews and their comments are read with a state.
    author = comment["author"] or {}
    return is_in_review and author.get("__typename") == "Bot"
