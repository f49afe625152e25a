"""Reads a repository's issues."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.imported import ImportedComment
from tasuki.domain.messages import Message, Text
from tasuki.domain.task_input import IssueSelection
from tasuki.domain.text import folded, plain
from tasuki.github import comments, graphql
from tasuki.github.gh import Gh
from tasuki.github.graphql import PAGE_INFO, Node, Repository

_ISSUE_FIELDS = f"""id url title body createdAt
    comments(first: 50) {{ {PAGE_INFO} nodes {{ {comments.FIELDS} }} }}"""
_LABEL_FIELDS = "labels(first: 100) { nodes { name } }"
_PROJECT_FIELDS = """projectItems(first: 50, includeArchived: false) { nodes {
    project { number title }
    fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } } } }"""


@immutable
class Issue:
    id: str  # This stays the same when the repository is renamed.
    url: str
    title: str
    body: str
    created_at: int
    comments: list[ImportedComment]


def is_issue_url(text: str) -> bool:
    """Say whether a text is the URL of an issue, and nothing else."""
    return bool(re.fullmatch(graphql.REPOSITORY_URL + r"/issues/\d{1,9}/?([#?]\S*)?", text.strip()))


def check_selection(selection: IssueSelection) -> None:
    """Refuse a selection that names no repository, or that has an empty filter.

    An empty filter can come from a variable that is not set, and must not select every issue.
    """
    graphql.parse_repository(Gh(), selection.repository)
    for text in (*selection.label, selection.project, selection.column):
        if text is not None and not text.strip():
            raise Invalid("github.empty_filter")


def fetch_issue(gh: Gh, url: str) -> Issue:
    """Return the issue at a URL. It has to be open."""
    repository = graphql.parse_repository(gh, url)
    node = graphql.fetch_by_url(repository, url, "issue", f"{_ISSUE_FIELDS} state")
    if node["state"] != "OPEN":
        raise Invalid("github.issue_closed", url=node["url"])
    return _as_issue(repository.gh, node)


def fetch_issues(gh: Gh, selection: IssueSelection, notices: list[Text]) -> Iterator[Issue]:
    """Yield the selected open issues, oldest first. If there are none, add a notice."""
    repository = graphql.parse_repository(gh, selection.repository)
    columns_in_use: set[str] = set()
    any_matched = False
    for node in _open_issues(repository, selection):
        columns = _project_columns(node, selection.project)
        columns_in_use |= columns
        if _is_selected(node, columns, selection):
            any_matched = True
            yield _as_issue(repository.gh, node)
    if any_matched:
        return

    columns_in_use.discard("")
    if columns_in_use:
        notices.append(Message("github.no_issue_in_column", columns=sorted(columns_in_use)))
    else:
        notices.append(Message("github.no_issue_matches"))


def _open_issues(repository: Repository, selection: IssueSelection) -> Iterator[Node]:
    fields = f"{_ISSUE_FIELDS} {_LABEL_FIELDS}"
    if selection.project or selection.column:
        fields += f" {_PROJECT_FIELDS}"
    query = f"""query($owner: String!, $name: String!, $labels: [String!], $after: String) {{
        repository(owner: $owner, name: $name) {{
            issues(first: 50, after: $after, states: OPEN, labels: $labels,
                orderBy: {{field: CREATED_AT, direction: ASC}})
            {{ {PAGE_INFO} nodes {{ {fields} }} }} }} }}"""

    variables = {"owner": repository.owner, "name": repository.name}
    if selection.label:
        # GitHub would match any one of several labels, so `_is_selected` checks the others.
        variables["labels"] = selection.label[0]
    return graphql.paginate(repository.gh, query, "repository", "issues", **variables)


def _project_columns(issue: Node, project: str | None) -> set[str]:
    """Return an issue's columns in one project or in all. An issue in no column has ""."""
    columns = set()
    for item in graphql.visible_nodes(issue.get("projectItems", {})):
        if not project or _is_called(item["project"], project):
            status = item["fieldValueByName"] or {}
            columns.add(status.get("name", ""))
    return columns


def _is_called(project: Node, number_or_title: str) -> bool:
    return folded(number_or_title) in (str(project["number"]), folded(project["title"]))


def _is_selected(issue: Node, columns: set[str], selection: IssueSelection) -> bool:
    labels = {folded(label["name"]) for label in issue["labels"]["nodes"]}
    if not all(folded(label) in labels for label in selection.label):
        return False
    if selection.column:
        return folded(selection.column) in {folded(column) for column in columns}
    if selection.project:
        return bool(columns)
    return True


def _as_issue(gh: Gh, node: Node) -> Issue:
    first_page = node["comments"]
    all_comments: Iterable[Node] = graphql.visible_nodes(first_page)
    if first_page["pageInfo"]["hasNextPage"]:
        all_comments = graphql.children(gh, node, "Issue", "comments", comments.FIELDS)

    return Issue(
        id=node["id"],
        url=node["url"],
        title=plain(node["title"]),
        body=plain(node["body"]),
        created_at=_created_at(node),
        comments=[_as_comment(each) for each in all_comments if comments.is_relevant(each)],
    )


def _as_comment(node: Node) -> ImportedComment:
    return ImportedComment(comments.author_of(node), plain(node["body"]), _created_at(node))


def _created_at(node: Node) -> int:
    return int(datetime.fromisoformat(node["createdAt"]).timestamp()) * 1000
