"""Issues, and what is said and found on a pull request, through the user's gh."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from tasuki.domain.errors import Invalid, NotFound, ProgramFailed
from tasuki.domain.immutable import immutable
from tasuki.domain.imported import ImportedComment
from tasuki.domain.messages import Text
from tasuki.domain.task_input import IssueSelection
from tasuki.domain.text import folded, plain, tail
from tasuki.github.gh import Gh

Node = dict[str, Any]
OURS = "<!-- tasuki "  # begins the mark on a comment that Tasuki wrote
_ADDRESS = r"(?:https?://)?(?P<host>[\w-]+\.[\w.-]+)/(?P<owner>[\w.-]+)/(?P<name>[\w.-]+)"
_PAGE = "pageInfo { hasNextPage endCursor }"
_SAID = "id body createdAt isMinimized authorAssociation author { __typename login }"
_ISSUE = f"id url title body createdAt comments(first: 50) {{ {_PAGE} nodes {{ {_SAID} }} }}"
_COLUMN = """projectItems(first: 50, includeArchived: false) { nodes { project { number title }
    fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } } } }"""
_CHECK = """... on CheckRun { id name conclusion summary url: detailsUrl }
    ... on StatusContext { id name: context state summary: description url: targetUrl }"""
_COMMENTING = """mutation($id: ID!, $body: String!) {
    addComment(input: {subjectId: $id, body: $body}) { clientMutationId } }"""
_RED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")


@immutable
class Issue:
    id: str  # stays the same when the repository is renamed
    url: str
    title: str
    body: str
    created_at: int
    comments: list[ImportedComment]


@immutable
class Point:
    """Something on a pull request that asks for a change."""

    id: str
    about: str
    text: str
    from_outside: bool = False


def check(wanted: IssueSelection) -> None:
    """An empty filter, as from a variable that is not set, must not come to mean every issue."""
    _repository(Gh(), wanted.repository)
    if any(
        text is not None and not text.strip()
        for text in (*wanted.label, wanted.project, wanted.column)
    ):
        raise Invalid("A filter is empty.")


def issues(gh: Gh, wanted: IssueSelection, notices: list[Text]) -> Iterator[Issue]:
    gh, place = _repository(gh, wanted.repository)
    fields = f"{_ISSUE} labels(first: 100) {{ nodes {{ name }} }} {_COLUMN * bool(wanted.project or wanted.column)}"
    query = f"""query($owner: String!, $name: String!, $labels: [String!], $after: String) {{
        repository(owner: $owner, name: $name) {{ issues(first: 50, after: $after, states: OPEN, labels: $labels,
        orderBy: {{field: CREATED_AT, direction: ASC}}) {{ {_PAGE} nodes {{ {fields} }} }} }} }}"""
    seen, matched = set[str](), False
    for node in _pages(
        gh, query, ("repository", "issues"), **place, labels=next(iter(wanted.label), None)
    ):
        columns = {
            (item["fieldValueByName"] or {}).get("name", "")
            for item in filter(None, node.get("projectItems", {}).get("nodes", []))
            if not wanted.project
            or folded(wanted.project)
            in (str(item["project"]["number"]), folded(item["project"]["title"]))
        }
        seen |= columns
        labelled = set(map(folded, wanted.label)) <= {
            folded(label["name"]) for label in node["labels"]["nodes"]
        }
        if labelled and (
            folded(wanted.column) in map(folded, columns)
            if wanted.column
            else columns or not wanted.project
        ):
            matched = True
            yield _issue(gh, node)
    if not matched:
        notices.append(
            "No open issue matches."
            + f" The columns in use are: {', '.join(sorted(seen - {''}))}." * any(seen)
        )


def is_issue(text: str) -> bool:
    return bool(re.fullmatch(_ADDRESS + r"/issues/\d{1,9}/?([#?]\S*)?", text.strip()))


def issue(gh: Gh, url: str) -> Issue:
    gh, found = _numbered(gh, url, "issue", f"{_ISSUE} state")
    if found["state"] != "OPEN":
        raise Invalid(f"{found['url']} is closed. Reopen it, or give the goal in words.")
    return _issue(gh, found)


def report(gh: Gh, url: str, text: str, mark: str) -> None:
    """Safe to repeat."""
    gh, found = _numbered(gh, url, "issue", "id")
    if not any(
        f"{OURS}{mark} " in note["body"]
        for note in _beneath(gh, found["id"], "Issue", "comments", "body")
    ):
        gh.query(_COMMENTING, id=found["id"], body=f"{text}\n\n{OURS}{mark} -->")


def feedback(gh: Gh, url: str) -> tuple[list[Point], int]:
    """Its failed checks, reviews, open threads and comments; and how many checks are still under way."""
    gh, pull = _numbered(
        gh,
        url,
        "pullRequest",
        "id state commits(last: 1) { nodes { commit { statusCheckRollup { id } } } }",
    )
    if pull["state"] != "OPEN":
        raise Invalid(f"{url} is {pull['state'].lower()}, so a fix could not go to it.")
    rollups = filter(
        None, (node["commit"]["statusCheckRollup"] for node in pull["commits"]["nodes"])
    )
    checks = [
        check
        for rollup in rollups
        for check in _beneath(gh, rollup["id"], "StatusCheckRollup", "contexts", _CHECK)
    ]
    points = [_failure(gh, url, check) for check in checks if _result(check) in _RED]
    for review in _beneath(gh, pull["id"], "PullRequest", "reviews", f"{_SAID} state"):
        if review["state"] in ("CHANGES_REQUESTED", "COMMENTED", "APPROVED"):
            points += _points([review], "in a review")
    for thread in _beneath(
        gh, pull["id"], "PullRequest", "reviewThreads", "id isResolved path line originalLine"
    ):
        if not thread["isResolved"]:
            line = thread["line"] or thread["originalLine"]
            notes = _beneath(
                gh, thread["id"], "PullRequestReviewThread", "comments", f"{_SAID} state"
            )
            points += _points(
                [note for note in notes if note["state"] != "PENDING"],
                f"on {thread['path']}" + f":{line}" * bool(line),
            )
    points += _points(
        list(_beneath(gh, pull["id"], "PullRequest", "comments", _SAID)), "in a comment"
    )
    return points, sum(
        _result(check) in (None, "PENDING", "EXPECTED", "CANCELLED", "ACTION_REQUIRED")
        for check in checks
    )


def _result(check: Node) -> str | None:
    return check.get("conclusion") or check.get("state")


def _failure(gh: Gh, url: str, check: Node) -> Point:
    log = ""
    if job := re.search(r"/actions/runs/\d+/jobs?/(\d+)", check["url"] or ""):
        place = _repository(gh, url)[1]
        with suppress(ProgramFailed):  # logs expire
            log = gh.api(f"repos/{place['owner']}/{place['name']}/actions/jobs/{job[1]}/logs")
    log = re.sub(r"(?m)^\ufeff?\d{4}-\S+Z ", "", plain(log))
    log = (
        log[: log.rfind("##[error]") + 500] if "##[error]" in log else log
    )  # what follows is its tidying up
    text = "\n".join(filter(None, [check["url"], check["summary"], tail(log, 6000)]))
    return Point(check["id"], f"The check {check['name']} failed", text)


def _points(notes: Sequence[Node], where: str) -> list[Point]:
    def is_outside(note: Node) -> bool:
        """A reviewing bot has been installed by the team."""
        reviews = "state" in note and (note["author"] or {}).get("__typename") == "Bot"
        return note["authorAssociation"] not in ("OWNER", "MEMBER", "COLLABORATOR") and not reviews

    return [
        Point(note["id"], f"{_author(note)} wrote {where}", plain(note["body"]), is_outside(note))
        for note in notes
        if _counts(note)
    ]


def _issue(gh: Gh, node: Node) -> Issue:
    first = node["comments"]
    notes = (
        _beneath(gh, node["id"], "Issue", "comments", _SAID)
        if first["pageInfo"]["hasNextPage"]
        else first["nodes"]
    )
    comments = [
        ImportedComment(_author(note), plain(note["body"]), _time(note))
        for note in notes
        if note and _counts(note)
    ]
    return Issue(
        node["id"], node["url"], plain(node["title"]), plain(node["body"]), _time(node), comments
    )


def _counts(note: Node) -> bool:
    """Not one that a maintainer has hidden, or that Tasuki wrote."""
    return bool(note["body"].strip()) and not note["isMinimized"] and OURS not in note["body"]


def _author(note: Node) -> str:
    return f"github:{(note['author'] or {}).get('login', 'ghost')}"


def _time(node: Node) -> int:
    return int(datetime.fromisoformat(node["createdAt"]).timestamp()) * 1000


def _repository(gh: Gh, typed: str) -> tuple[Gh, dict[str, str]]:
    short = r"(?:(?P<host>[\w.-]+)/)?(?P<owner>[\w.-]+)/(?P<name>[\w.-]+)/?$"
    if not (found := re.match(_ADDRESS, typed.strip()) or re.match(short, typed.strip())):
        raise Invalid(f"{typed!r} names no repository. Write OWNER/REPO.")
    return replace(gh, host=found["host"]), {
        "owner": found["owner"],
        "name": found["name"].removesuffix(".git"),
    }


def _numbered(gh: Gh, url: str, kind: str, fields: str) -> tuple[Gh, Node]:
    gh, place = _repository(gh, url)
    query = f"""query($owner: String!, $name: String!, $number: Int!) {{
        repository(owner: $owner, name: $name) {{ found: {kind}(number: $number) {{ {fields} }} }} }}"""
    number = re.findall(r"/(?:issues|pull)/(\d+)", url)[-1]
    if not (
        found := (gh.query(query, **place, number=int(number))["repository"] or {}).get("found")
    ):
        raise NotFound(f"GitHub has no {url}, or your login cannot see it.")
    return gh, found


def _beneath(gh: Gh, node: str, kind: str, name: str, fields: str) -> Iterator[Node]:
    query = f"""query($id: ID!, $after: String) {{ node(id: $id) {{ ... on {kind} {{
        {name}(first: 100, after: $after) {{ {_PAGE} nodes {{ {fields} }} }} }} }} }}"""
    return _pages(gh, query, ("node", name), id=node)


def _pages(gh: Gh, query: str, path: tuple[str, str], **variables: Any) -> Iterator[Node]:
    cursor = None
    while True:
        page = gh.query(query, **variables, after=cursor)[path[0]][path[1]]
        yield from filter(None, page["nodes"])
        if not page["pageInfo"]["hasNextPage"]:
            return
        cursor = page["pageInfo"]["endCursor"]
