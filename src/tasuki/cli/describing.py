"""The board's JSON, for people to read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tasuki.board.read.serializers import get_outlines
from tasuki.cli.app import App
from tasuki.cli.output import indented, table
from tasuki.domain import times
from tasuki.domain.text import clip, count, dollars, one_line

Document = dict[str, Any]


def task_table(tasks: list[Document]) -> str:
    rows = (
        [task["id"], task["status"], task["assignee"] or "-", task["title"], task["waiting"]]
        for task in tasks
    )
    return table(["ID", "STATUS", "PROFILE", "TITLE", "WAITS"], rows)


def changed(app: App, ids: Sequence[int], verb: str) -> None:
    """Print the task that a command changed or, if it changed several, a table of them."""
    if len(ids) == 1:
        app.changed(ids[0], verb)
        return
    tasks = get_outlines(app.board, list(dict.fromkeys(ids)))
    app.reply(tasks, f"{verb} {count(len(tasks), 'task')}.\n{task_table(tasks)}")
    app.mention_dispatcher()


def task(app: App, task: Document) -> str:
    workspace = task["workspace"]
    facts = {
        "Status": task["status"]
        + (f", waits {task['waiting']}" if task["waiting"] else "")
        + ", archived" * task["archived"],
        "Profile": task["assignee"],
        "Model": task["model"],
        "Skills": ", ".join(task["skills"]),
        "Command": task["run"],
        "Checks": "; ".join(task["checks"]),
        "Workflow": task["workflow"],
        "Priority": task["priority"],
        "Tenant": task["tenant"],
        "Fleet": task["fleet"],
        "Issue": task["issue"],
        "Key": task["key"],
        "After": ", ".join(f"#{other}" for other in task["after"]),
        "Part of": task["part_of"] and f"#{task['part_of']}",
        "Subtasks": ", ".join(f"#{other}" for other in task["subtasks"]),
        "Workspace": f"{workspace['path']} ({workspace['kind']})",
        "Host": workspace["host"],
        "Needs": ", ".join(task["needs"]),
        "Branch": workspace["branch"],
        "Attached": ", ".join(file["name"] for file in task["attachments"]),
    }
    parts = [
        f"#{task['id']} {task['title']}\n"
        + "\n".join(f"{name:<10} {value}" for name, value in facts.items() if value)
    ]
    if task["body"].strip():
        parts.append(indented(task["body"]))
    if task["steps"]:
        rows = (
            [step["id"], step["step"], _step_state(step), one_line(step["summary"] or "")]
            for step in task["steps"]
        )
        parts.append(table(["ID", "STEP", "STATUS", "RESULT"], rows))
    if len(task["rounds"]) > 1:
        parts += [_round(number, done) for number, done in enumerate(task["rounds"], 1)]
    parts += [_run(run, whole=run is task["runs"][-1]) for run in task["runs"]]
    parts += [
        f"{note['author']}, {_local(note['created_at'])}\n{indented(note['body'])}"
        for note in task["comments"]
    ]
    parts += [
        f"{said['question']}\n" + indented(" — ".join(filter(None, [said["choice"], said["note"]])))
        for said in task["answers"]
        if said["note"] or said["kind"] == "input"
    ]
    if task["question"]:
        parts.append(question(app, task["question"]))
    return "\n\n".join(parts)


def question(app: App, asked: Document) -> str:
    choices = "|".join(asked["choices"]) or '"your answer"'
    how = app.hint(f"answer {asked['task']} {choices}")
    return f"#{asked['task']} asks ({asked['kind']}):\n{indented(asked['text'])}\n{how}"


def cost(amount: float | None, estimated: bool = False) -> str:
    return "" if amount is None else "~" * estimated + dollars(amount)


def event(event: Document) -> str:
    details = " ".join(f"{key}={one_line(str(value), 60)}" for key, value in event["data"].items())
    run = f" (run {event['run']})" if event["run"] else ""
    return f"{event['id']:>5}  {_local(event['at'])}  #{event['task']}{run}  {event['kind']}  {details}".rstrip()


def transcript_entry(entry: Document) -> str:
    if entry["kind"] == "result":
        return indented(clip(entry["text"], 2000, "--json has it all"), 4)
    return {"tool": "> ", "tasuki": "[tasuki] "}.get(entry["kind"], "") + str(entry["text"])


def _step_state(step: Document) -> str:
    return str(
        step["outcome"] if step["outcome"] in ("skipped", "check_failed") else step["status"]
    )


def _round(number: int, done: Document) -> str:
    back = done["sent_back"]
    heading = f"Round {number}" + (
        f": back to {back['to']}, by {back['by']}. {back['reason']}" if back else ""
    )
    runs = (
        f"{run['step']}, {run['profile']}: {run['outcome'] or 'running'}. {one_line(run['summary'])}"
        for run in done["runs"]
    )
    return "\n".join([heading.rstrip(), *map(indented, runs)])


def _run(run: Document, *, whole: bool) -> str:
    took = run["ended_at"] and times.span(
        (_millis(run["ended_at"]) - _millis(run["started_at"])) / 1000
    )
    facts = [run["outcome"] or "running", took, cost(run["cost_usd"], run["cost_estimated"])]
    report = clip(run["report"], 20_000, "--json has it all", log=True) if whole else ""
    texts = [run["summary"], run["error"], report] if run["outcome"] else [run["activity"]]
    shown = [
        text
        for text in dict.fromkeys(texts)
        if text and not any(text in (other or "") != text for other in texts)
    ]
    shown += ["\n".join(f"Denied: {what}" for what in run["denied"])] * bool(run["denied"])
    agent = f" ({run['runner']})" * (run["runner"] not in (None, "command"))
    heading = f"Run {run['id']} by {run['profile']}{agent}, {_local(run['started_at'])}: {', '.join(filter(None, facts))}"
    return "\n".join([heading, *([indented("\n\n".join(shown))] if shown else [])])


def _millis(stamp: str) -> int:
    return int(datetime.fromisoformat(stamp).timestamp() * 1000)


def _local(stamp: str) -> str:
    return times.local(_millis(stamp))
