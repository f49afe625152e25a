"""Tells a dispatcher whether there is work ahead, and when to look again."""

from collections.abc import Sequence

from tasuki.board.permissions import is_asking_permission
from tasuki.board.read.due_schedules import next_schedule_time
from tasuki.board.runs.admission import Admission
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.hosts import Host
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Run
from tasuki.store import questions, tasks


@immutable
class Outlook:
    live: list[Run]
    busy: bool  # something runs, or will without a person or a later start time
    due: int | None  # when a dispatcher next has to look


@reads
def get_outlook(tx: Transaction, own: Sequence[Host] = ()) -> Outlook:
    admission = Admission(tx, own)
    wake, slot = tasks.next_wake(tx.db), next_schedule_time(tx)
    expiries = [question.expires_at for question in questions.expiring(tx.db)]
    busy = (
        any(not is_asking_permission(tx, run.task) for run in admission.live)
        or tasks.any_backing_off(tx.db)
        or any(time and time <= tx.now for time in [wake, slot, *expiries])
        or any(not obstacle or not obstacle.lasting for _, obstacle in admission.heads())
    )
    moments = [
        wake,
        slot,
        *expiries,
        *admission.pauses.values(),
        *(run.lease_until for run in admission.live),
    ]
    return Outlook(admission.live, busy, min(filter(None, moments), default=None))


@reads
def tasks_without_host(tx: Transaction) -> list[int]:
    return [
        task.id
        for task, obstacle in Admission(tx).heads()
        if obstacle and obstacle.lasting and not obstacle.meter and tx.present
    ]
