"""The board. Each verb is one transaction: check, write, append the events, release what it unblocks."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from tasuki.board import (
    announcements,
    answers,
    batches,
    caps,
    cards,
    claims,
    control,
    copies,
    documents,
    endings,
    gestures,
    graphs,
    leases,
    memory,
    mending,
    notes,
    permits,
    placement,
    runs,
    schedules,
    stats,
    steps,
    subtasks,
    tasks,
    triage,
    views,
    waiting,
)
from tasuki.board.connection import Connection, Transaction
from tasuki.store.database import Mode

P = ParamSpec("P")
R = TypeVar("R")


def _verb(
    function: Callable[Concatenate[Transaction, P], R], mode: Mode = Mode.WRITE
) -> Callable[Concatenate[Connection, P], R]:
    @wraps(function)
    def method(board: Connection, /, *args: P.args, **kwargs: P.kwargs) -> R:
        def work(tx: Transaction) -> R:
            result = function(tx, *args, **kwargs)
            steps.catch_up(tx)
            subtasks.report_back(tx)
            return result

        return board.transact(mode, work)

    return method


def _view(function: Callable[Concatenate[Transaction, P], R]) -> Callable[Concatenate[Connection, P], R]:
    return _verb(function, Mode.READ)


class Board(Connection):
    # People
    add = _verb(steps.add)
    add_batch = _verb(batches.add_batch)
    add_plan = _verb(steps.add_plan)
    edit = _verb(tasks.edit)
    assign = _verb(tasks.assign)
    link = _verb(tasks.link)
    unlink = _verb(tasks.unlink)
    archive = _verb(tasks.archive)
    comment = _verb(notes.comment)
    mention = _verb(subtasks.mention)
    attach = _verb(notes.attach)
    start = _verb(steps.start)
    answer = _verb(answers.answer)
    retry = _verb(control.retry)
    cancel = _verb(control.cancel)
    move_to = _verb(gestures.move_to)
    rework = _verb(gestures.rework)
    retry_many = _verb(control.retry_many)
    cancel_many = _verb(control.cancel_many)
    matching = _view(control.matching)
    to_retry = _view(control.to_retry)
    asked_by = _view(answers.asked_by)
    land = _verb(mending.land)
    back_up = _view(copies.back_up)
    end_by_hand = _verb(endings.end_by_hand)

    # Profiles
    remember = _verb(memory.remember)
    forget = _verb(memory.forget)
    recall = _view(memory.recall)
    recent_work = _view(memory.recent_work)
    granted = _view(permits.granted)
    revoke = _verb(permits.revoke)
    load = _view(views.load)

    # Schedules and notifications
    add_schedule = _verb(schedules.add_schedule)
    pause_schedule = _verb(schedules.pause)
    remove_schedule = _verb(schedules.remove)
    fire = _verb(schedules.fire)
    schedule = _view(schedules.schedule)
    all_schedules = _view(schedules.every)
    due_schedules = _view(schedules.due)
    subscribe = _verb(announcements.subscribe)
    advance_cursor = _verb(announcements.advance_cursor)
    subscriptions = _view(announcements.subscriptions)
    unannounced = _view(announcements.announcements)

    # Dispatchers
    claim_next = _verb(claims.claim_next)
    check_leases = _verb(leases.check_leases)
    relaunch = _verb(runs.relaunch)
    outlook = _view(claims.outlook)
    live_runs = _view(views.live_runs)
    place_of = _view(claims.place_of)
    report_hosts = _verb(placement.report, Mode.ASIDE)
    hosts = _view(placement.listing)
    without_host = _view(claims.without_host)
    share_caps = _verb(caps.share)
    needs_dispatcher = _view(claims.needs_dispatcher)

    # Workers, and those who claim a task for themselves
    claim = _verb(claims.claim)
    authenticate = _view(runs.authenticate)
    hand_in = _verb(endings.hand_in)
    begin = _verb(runs.begin)
    renew = _verb(runs.renew, Mode.ASIDE)
    record = _verb(runs.record)
    jot = _verb(runs.record, Mode.ASIDE)  # without usage, which draws on the board's meters
    cut_transcript = _verb(runs.cut_transcript, Mode.ASIDE)
    note_tree = _verb(runs.note_tree)
    ask_slow = _verb(runs.ask_slow)
    permit = _verb(permits.permit)
    is_asking = _view(permits.is_asking)
    propose = _verb(runs.propose)
    propose_if_informed = _verb(notes.propose_if_informed)
    conclude = _verb(runs.conclude)
    create_subtasks = _verb(subtasks.create_subtasks)
    sharpen = _verb(triage.sharpen)
    update_workspace = _verb(runs.update_workspace)
    end = _verb(endings.end)
    budget_left = _view(runs.budget_left)

    # JSON
    show = _view(documents.show)
    listing = _view(documents.listing)
    outlines = _view(documents.outlines)
    inbox = _view(documents.inbox)
    events = _view(documents.events)
    stats_by_day = _view(stats.by_day)
    stats = _view(stats.stats)
    card = _view(cards.card)
    lanes = _view(cards.lanes)
    pulse = _view(cards.pulse)
    graph = _view(graphs.graph)

    # Records
    task = _view(Transaction.task)
    run = _view(Transaction.run)
    workspace = _view(Transaction.workspace)
    existing = _view(tasks.existing)
    already_told = _view(gestures.already_told)
    is_at_rest = _view(waiting.is_at_rest)
    job = _view(views.job)
    dossier = _view(views.dossier)
    handoffs_of = _view(views.handoffs_of)
    latest_handoffs = _view(views.latest_handoffs)
    evidence = _view(views.evidence)
    tree_under_check = _view(views.tree_under_check)
    runs_in = _view(views.runs_in)
    code_sources = _view(views.code_sources)
    has_delegated = _view(views.has_delegated)
    lineage = _view(mending.lineage)
    landed_as = _view(mending.landed_as)
    runs_beneath = _view(views.runs_beneath)
    timeline = _view(views.timeline)
    workflows_in = _view(views.workflows_in)
    news = _view(views.news)
    body = _view(views.body)
    report = _view(views.report)
    transcript = _view(views.transcript)
    transcript_page = _view(views.transcript_page)
    tree_of_last_round = _view(views.tree_of_last_round)
    repos = _view(views.repos)
    attachments = _view(views.attachments)
    content = _view(views.content)
    variables = _view(views.variables)
    in_the_way = _view(waiting.in_the_way)
