"""Commands about workflow files."""

import sys
from pathlib import Path
from typing import Any

import click

from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.config.catalog import Catalog, read_workflow
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.workflows.definition import Step, Workflow


@command("workflows", "", "show research", "check", group=True)
@options.repo
def workflows(app: App, repo: str | None) -> None:
    """List the workflows in force here, and the file of each."""
    _list(app, repo)


@command("list", under=workflows)
@options.repo
def list_(app: App, repo: str | None) -> None:
    """The same as `tasuki workflows`."""
    _list(app, repo)


@command("show", "feature", under=workflows)
@click.argument("name", type=options.WORKFLOW)
@options.repo
def show(app: App, name: str, repo: str | None) -> None:
    """Show a workflow's steps: who does each, after what, and where work goes back to."""
    entry, workflow = app.builder.catalog(repo).workflow_entry(name)
    rows = (
        [
            step.name,
            _who(step),
            ", ".join(step.after),
            step.start,
            _back(workflow, step),
            step.writes,
        ]
        for step in workflow.steps
    )
    table = output.table(["STEP", "DOES", "AFTER", "STARTS", "BACK TO", "WRITES"], rows)
    document = _document(workflow, entry.path) | {"steps": [vars(step) for step in workflow.steps]}
    app.reply(
        document,
        f"{workflow.name}: {workflow.description}\n{entry.path}\nWorkspace: {workflow.workspace}\n\n{table}",
    )


@command("check", "", "pipeline", "./draft.toml", under=workflows)
@click.argument("names", type=options.WORKFLOW, nargs=-1, metavar="[NAME|FILE]...")
@options.repo
def check(app: App, names: tuple[str, ...], repo: str | None) -> None:
    """Check workflows and the profiles that they name. Default: all. Exits 1 at a mistake."""
    catalog = app.builder.catalog(repo)
    found = [
        {"name": name, "error": _mistake(catalog, name)} for name in names or catalog.workflows
    ]
    app.reply(found, "\n".join(f"✓ {item['name']}" for item in found if not item["error"]))
    for item in found:
        if item["error"]:
            output.note(f"✗ {item['error']}")
    sys.exit(any(item["error"] for item in found))


def _mistake(catalog: Catalog, name: str) -> str | None:
    try:
        is_file = "/" in name or name.lower().endswith(".toml")
        path = Path(name) if is_file else catalog.workflow_entry(name)[0].path
        catalog.check_workflow(read_workflow(path), path)
    except TasukiError as error:
        return str(error)
    return None


def _list(app: App, repo: str | None) -> None:
    found = []
    for entry in app.builder.catalog(repo).workflows.values():
        if isinstance(entry.item, Invalid):
            output.note(f"Skipped {entry.item}")
        else:
            found.append(_document(entry.item, entry.path))
    rows = (
        [item["name"], " ".join(item["steps"]), item["description"], item["source"]]
        for item in found
    )
    app.reply(found, lambda: output.table(["NAME", "STEPS", "DESCRIPTION", "SOURCE"], rows))


def _document(workflow: Workflow, path: Path) -> dict[str, Any]:
    about = {
        "name": workflow.name,
        "description": workflow.description,
        "workspace": workflow.workspace,
    }
    return about | {"steps": [step.name for step in workflow.steps], "source": str(path)}


def _back(workflow: Workflow, step: Step) -> str | None:
    return workflow.rework_target(step.name) if step.rework or step.check or step.ask else None


def _who(step: Step) -> str:
    doer = (
        step.profile
        or (step.run and f"$ {step.run}")
        or (step.check and f"check: {step.check}")
        or "asks you"
    )
    then = [step.action, ", ".join(step.fan_out), step.reviewer]
    return " → ".join(filter(None, [doer, *then]))
