"""What a person must decide before files go into a commit. Each function returns the question, or None to go on."""

from collections.abc import Sequence

from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Kind
from tasuki.domain.text import some
from tasuki.tools.unsaved import Source
from tasuki.tools.workplace import Workplace
from tasuki.worker.setting import Setting
from tasuki.workspaces import commits

INCLUDE, LEAVE_OUT = "include", "leave-out"
RETRY, ALLOW = "retry", "allow"
_SHOWN = 30  # paths in a question


def about_ignored_files(here: Setting, workplace: Workplace) -> Ending | None:
    """The checks saw the files that the work wrote and git ignores, but a clone would not."""
    names = workplace.unsaved_work()
    if not names:
        return None
    subject = _subject("ignored", names)
    choice = _choice(here, subject)
    if not choice:
        text = (
            f"The work wrote files that git ignores: {some(names, _SHOWN)}. The checks could use them, but a commit "
            f"would not have them. Answer `{INCLUDE}` to commit them too, or `{LEAVE_OUT}` to commit without them."
        )
        return Ending(Outcome.BLOCKED, text, choices=(INCLUDE, LEAVE_OUT), subject=subject)
    with workplace.locked():
        if choice == INCLUDE:
            workplace.include(names)
            workplace.adopt(names)
            workplace.save()
        else:
            workplace.unsaved().mark(names, Source.LEFT_OUT)
    return None


def about_users_changes(here: Setting) -> Ending | None:
    """In the user's own checkout, files can change between runs. Those that are to be included become the work's."""
    workplace = here.workplace
    if workplace.record.kind is not Kind.DIR:
        return None
    changed = commits.others_changes(workplace.git, workplace.record, workplace.files())
    names = sorted({*changed, *workplace.users_new_files()})
    if not names:
        return None
    subject = _subject("changed", names)
    choice = _choice(here, subject)
    if not choice:
        text = f"Changed in the checkout, but not by this work: {some(names, _SHOWN)}. Should the commit hold that too?"
        return Ending(Outcome.BLOCKED, text, choices=(LEAVE_OUT, INCLUDE), subject=subject)
    if choice == INCLUDE:
        with workplace.locked():
            workplace.adopt(names)
    return None


def about_secrets(here: Setting, names: Sequence[str], remedy: str) -> Ending | None:
    """`names` are the files with a secret. A person can allow them, since a value may only look like one."""
    if not names:
        return None
    subject = _subject("secret", names)
    if _choice(here, subject) == ALLOW:
        return None
    text = (
        f"Tasuki has stopped, because there is a secret in {some(names, _SHOWN)}: a key, or a value from your "
        f"environment or your .env files. {remedy} If it is no secret, answer `{ALLOW}`."
    )
    return Ending(Outcome.BLOCKED, text, choices=(RETRY, ALLOW), subject=subject)


def _subject(topic: str, names: Sequence[str]) -> str:
    """An answer holds for exactly these files, however many of them the question's text has room for."""
    import hashlib

    listed = "\0".join(sorted(names)).encode(errors="surrogateescape")
    return f"{topic}:{hashlib.sha256(listed).hexdigest()}"


def _choice(here: Setting, subject: str) -> str | None:
    """Find the latest answer on this subject, from any step of the workflow, or of the task that is being landed."""
    board, task = here.board, here.job.task
    owners = [task.owner]
    if task.orders.lands and task.part_of:
        owners.append(board.task(task.part_of).owner)
    parts = [part for owner in owners for part, _ in board.timeline(owner)]
    answers = [answer for part in parts for answer in board.dossier(part.id).answers if answer.subject == subject]
    return max(answers, key=lambda answer: answer.id).choice if answers else None
