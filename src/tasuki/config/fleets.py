"""A request as it is acted on, now or at a schedule's slot: for one task, or for each row of a file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tasuki.board.tasks.new_task import NewTask
from tasuki.config import files, templating
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain import sheets
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.limits import Limits
from tasuki.domain.messages import unknown
from tasuki.domain.task_input import TaskInput, TaskTemplate
from tasuki.host import input_files
from tasuki.host.folders import expanded


def expand(
    order: TaskTemplate, builder: TaskBuilder, limits: Limits, date: str | None = None
) -> Iterator[NewTask | TasukiError]:
    """A row that makes no sense yields its error. A file that makes none raises."""
    today = {"date": date} if date else {}
    if not order.each:
        yield plan_of(order, _filled(order.request, today), builder)
        return
    sheet = _sheet(order, limits, today)
    request = order.request
    rows = [(line, today | dict(zip(sheet.columns, row, strict=True))) for line, row in sheet.rows]
    # Unless the person says whose a row is, the cells that name its task and its folder do. Its place never does.
    naming = _columns(sheet, request.key) or _columns(sheet, request.title, request.workspace)
    naming = naming or _columns(sheet, request.run, request.body, *request.check)
    names = ["/".join(cells[name] for name in naming)[:200] for _, cells in rows]
    tenants = (
        [templating.text(request.tenant, cells).strip() for _, cells in rows]
        if request.tenant
        else names
    )
    shared = Counter(tenants)
    subjects = [
        tenant if shared[tenant] == 1 else f"{tenant}/{name}"
        for tenant, name in zip(tenants, names, strict=True)
    ]
    lines: dict[str, list[int]] = {}
    for (line, _), subject in zip(rows, subjects, strict=True):
        lines.setdefault(subject, []).append(line)
    for (line, cells), tenant, subject in zip(rows, tenants, subjects, strict=True):
        try:
            if not tenant.strip("/"):
                raise Invalid("the cell that says whom it is for is empty.")
            if len(lines[subject]) > 1 and (date or not request.tenant):
                alike = f"lines {lines[subject][0]} and {lines[subject][1]} would be one subject, with one memory"
                raise Invalid(
                    f'{alike}. Name a column that tells them apart, in the title or as --tenant "{{column}}".'
                )
            filled = replace(_filled(request, cells), tenant=tenant)
            _make_room(request.workspace, filled.workspace, builder.cwd)
            plan: NewTask | TasukiError = replace(
                plan_of(order, filled, builder), source=f"Line {line}", subject=subject
            )
        except (TasukiError, OSError) as error:
            plan = Invalid(f"{order.each}: line {line}: {error}")
        yield plan


def plan_of(order: TaskTemplate, request: TaskInput, builder: TaskBuilder) -> NewTask:
    if not order.workflow:
        return builder.task(request)
    workflow = (
        builder.catalog(request.repo)
        .workflow(order.workflow)
        .with_options(approve_plan=False, auto=order.auto)
    )
    return builder.workflow(workflow, request, agent=order.agent)


def _sheet(order: TaskTemplate, limits: Limits, today: templating.Cells) -> sheets.Sheet:
    import difflib

    request, path = order.request, Path(order.each or "")
    short = [
        name
        for text in (request.title, request.tenant, request.workspace, request.key)
        for name in templating.names_in(text)
    ]
    free = [
        name
        for text in (request.body, request.run, *request.check)
        for name in templating.names_in(text)
    ]
    if not (wanted := {*short, *free}) - today.keys():
        raise Invalid(
            'Name a column of the file, as in "Check {account}". Otherwise every task would be the same.'
        )
    with files.blaming(path):
        if today:  # a schedule reads the file again at each slot, and the dispatcher must not wait for a pipe
            input_files.require_regular(path)
        with path.open(encoding="utf-8-sig") as file:
            text = input_files.read_tasks(file, limits)
        sheet = sheets.parse(text, wanted, limits)
        limits.check("batch", "fleet", len(sheet.rows), "tasks")
        known = [*filter(None, sheet.columns), *today]
        # Braces in a body or a command may be meant as they stand, unless they nearly name a column.
        misspelt = [name for name in free if difflib.get_close_matches(name, known, cutoff=0.8)]
        if missing := [name for name in (*short, *misspelt) if name not in known]:
            raise Invalid(unknown("column", missing[0], known))
        if "date" in today and "date" in sheet.columns and "date" in (*short, *free):
            raise Invalid(
                "{date} could be the slot's date or the column of that name. Rename the column."
            )
        if not sheet.rows:
            raise Invalid("it has no rows below its header.")
    if request.key and request.tenant and not templating.names_in(request.key + request.tenant):
        raise Invalid("Every row would have the same --key. Put a column in it.")
    return sheet


def _columns(sheet: sheets.Sheet, *templates: str | None) -> list[str]:
    return list(
        dict.fromkeys(
            name
            for text in templates
            for name in templating.names_in(text)
            if name in sheet.columns
        )
    )


def _filled(request: TaskInput, cells: templating.Cells) -> TaskInput:
    return replace(
        request,
        title=templating.text(request.title, cells),
        body=templating.text(request.body, cells),
        key=request.key and templating.text(request.key, cells),
        workspace=request.workspace and templating.path(request.workspace, cells),
        run=request.run and templating.command(request.run, cells),
        check=tuple(templating.command(check, cells) for check in request.check),
    )


def _make_room(template: str | None, workspace: str | None, cwd: Path) -> None:
    """The folder that holds the subjects' folders is made like any `dir:`, if only its last part is missing."""
    if template and workspace and template != workspace and ":" in template.partition("{")[0]:
        common = cwd / expanded(template.partition(":")[2].partition("{")[0].strip() + "_").parent
        if common.parent.is_dir():
            (cwd / expanded(workspace.partition(":")[2].strip())).parent.mkdir(
                parents=True, exist_ok=True
            )
