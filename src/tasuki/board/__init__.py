"""The board. Each verb is one transaction: check, write, append the events, release what it unblocks."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import tasuki.board as of
from tasuki.board.connection import Connection, Transaction
from tasuki.store.database import Mode

if TYPE_CHECKING:
    from tasuki.board import (  # noqa: F401
        announcements,
        answers,
        batches,
        bulk,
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
        rounds,
        runs,
        saves,
        schedules,
        stats,
        steps,
        subtasks,
        tasks,
        triage,
        views,
        waiting,
    )
else:

    def __getattr__(name: str) -> object:
        """A verb's module is loaded when it is first used, since most processes use a few verbs and then end."""
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


P = ParamSpec("P")
R = TypeVar("R")
Finder = Callable[[], Callable[Concatenate[Transaction, P], R]]


def _verb(find: Finder[P, R], mode: Mode = Mode.WRITE) -> Callable[Concatenate[Connection, P], R]:
    def method(board: Connection, /, *args: P.args, **kwargs: P.kwargs) -> R:
        function = find()

        def work(tx: Transaction) -> R:
            result = function(tx, *args, **kwargs)
            if tx.stirred:
                of.steps.catch_up(tx)
            if tx.to_report:
                of.subtasks.report_back(tx)
            return result

        return board.transact(mode, work)

    return method


def _view(find: Finder[P, R]) -> Callable[Concatenate[Connection, P], R]:
    return _verb(find, Mode.READ)


class Board(Connection):
    # People
    add = _verb(lambda: of.steps.add)
    add_batch = _verb(lambda: of.batches.add_batch)
    add_instead = _verb(lambda: of.batches.add_instead)
    add_plan = _verb(lambda: of.steps.add_plan)
    edit = _verb(lambda: of.tasks.edit)
    assign = _verb(lambda: of.tasks.assign)
    link = _verb(lambda: of.tasks.link)
    unlink = _verb(lambda: of.tasks.unlink)
    archive = _verb(lambda: of.tasks.archive)
    comment = _verb(lambda: of.notes.comment)
    mention = _verb(lambda: of.subtasks.mention)
    attach = _verb(lambda: of.notes.attach)
    start = _verb(lambda: of.steps.start)
    answer = _verb(lambda: of.answers.answer)
    retry = _verb(lambda: of.control.retry)
    cancel = _verb(lambda: of.control.cancel)
    move_to = _verb(lambda: of.gestures.move_to)
    rework = _verb(lambda: of.gestures.rework)
    bulk_retry = _verb(lambda: of.bulk.retry)
    bulk_cancel = _verb(lambda: of.bulk.cancel)
    bulk_move = _verb(lambda: of.bulk.move)
    bulk_archive = _verb(lambda: of.bulk.archive)
    bulk_assign = _verb(lambda: of.bulk.assign)
    retry_many = _verb(lambda: of.control.retry_many)
    cancel_many = _verb(lambda: of.control.cancel_many)
    matching = _view(lambda: of.control.matching)
    to_retry = _view(lambda: of.control.to_retry)
    asked_by = _view(lambda: of.answers.asked_by)
    land = _verb(lambda: of.mending.land)
    back_up = _view(lambda: of.copies.back_up)
    end_by_hand = _verb(lambda: of.endings.end_by_hand)

    # Profiles
    remember = _verb(lambda: of.memory.remember)
    correct_note = _verb(lambda: of.memory.correct)
    share_notes = _verb(lambda: of.memory.share)
    learn = _verb(lambda: of.memory.learn)
    notes_for = _view(lambda: of.memory.notes_for)
    forget = _verb(lambda: of.memory.forget)
    recall = _view(lambda: of.memory.recall)
    recent_work = _view(lambda: of.memory.recent_work)
    granted = _view(lambda: of.permits.granted)
    revoke = _verb(lambda: of.permits.revoke)
    load = _view(lambda: of.views.load)

    # Schedules and notifications
    add_schedule = _verb(lambda: of.schedules.add_schedule)
    pause_schedule = _verb(lambda: of.schedules.pause)
    remove_schedule = _verb(lambda: of.schedules.remove)
    fire = _verb(lambda: of.schedules.fire)
    schedule = _view(lambda: of.schedules.schedule)
    all_schedules = _view(lambda: of.schedules.every)
    due_schedules = _view(lambda: of.schedules.due)
    subscribe = _verb(lambda: of.announcements.subscribe)
    advance_cursor = _verb(lambda: of.announcements.advance_cursor)
    subscriptions = _view(lambda: of.announcements.subscriptions)
    unannounced = _view(lambda: of.announcements.announcements)

    # Dispatchers
    claim_next = _verb(lambda: of.claims.claim_next)
    check_leases = _verb(lambda: of.leases.check_leases)
    relaunch = _verb(lambda: of.runs.relaunch)
    outlook = _view(lambda: of.claims.outlook)
    live_runs = _view(lambda: of.views.live_runs)
    place_of = _view(lambda: of.placement.place_of)
    expect_host = _verb(lambda: of.placement.expect, Mode.ASIDE)
    unsent = _view(lambda: of.placement.unsent)
    report_hosts = _verb(lambda: of.placement.report, Mode.ASIDE)
    hosts = _view(lambda: of.placement.listing)
    without_host = _view(lambda: of.claims.without_host)
    caps_in_force = _view(lambda: of.caps.in_force)
    share_caps = _verb(lambda: of.caps.share)
    needs_dispatcher = _view(lambda: of.waiting.needs_dispatcher)

    # Workers, and those who claim a task for themselves
    claim = _verb(lambda: of.claims.claim)
    authenticate = _view(lambda: of.runs.authenticate)
    hand_in = _verb(lambda: of.endings.hand_in)
    begin = _verb(lambda: of.runs.begin)
    renew = _verb(lambda: of.runs.renew, Mode.ASIDE)
    record = _verb(lambda: of.runs.record)
    jot = _verb(lambda: of.runs.record, Mode.ASIDE)  # without usage, which draws on the board's meters
    cut_transcript = _verb(lambda: of.runs.cut_transcript, Mode.ASIDE)
    note_tree = _verb(lambda: of.runs.note_tree)
    ask_slow = _verb(lambda: of.runs.ask_slow)
    permit = _verb(lambda: of.permits.permit)
    is_asking = _view(lambda: of.permits.is_asking)
    propose = _verb(lambda: of.runs.propose)
    propose_if_informed = _verb(lambda: of.notes.propose_if_informed)
    conclude = _verb(lambda: of.runs.conclude)
    create_subtasks = _verb(lambda: of.subtasks.create_subtasks)
    sharpen = _verb(lambda: of.triage.sharpen)
    update_workspace = _verb(lambda: of.runs.update_workspace)
    end = _verb(lambda: of.endings.end)
    budget_left = _view(lambda: of.runs.budget_left)

    # JSON
    show = _view(lambda: of.documents.show)
    listing = _view(lambda: of.documents.listing)
    outlines = _view(lambda: of.documents.outlines)
    inbox = _view(lambda: of.documents.inbox)
    events = _view(lambda: of.documents.events)
    stats_by_day = _view(lambda: of.stats.by_day)
    stats = _view(lambda: of.stats.stats)
    card = _view(lambda: of.cards.card)
    lanes = _view(lambda: of.cards.lanes)
    pulse = _view(lambda: of.cards.pulse)
    graph = _view(lambda: of.graphs.graph)

    # Records
    task = _view(lambda: Transaction.task)
    run = _view(lambda: Transaction.run)
    workspace = _view(lambda: Transaction.workspace)
    already_told = _view(lambda: of.gestures.already_told)
    is_at_rest = _view(lambda: of.waiting.is_at_rest)
    job = _view(lambda: of.views.job)
    dossier = _view(lambda: of.views.dossier)
    handoffs_of = _view(lambda: of.views.handoffs_of)
    latest_handoffs = _view(lambda: of.views.latest_handoffs)
    evidence = _view(lambda: of.views.evidence)
    tree_under_check = _view(lambda: of.views.tree_under_check)
    runs_in = _view(lambda: of.views.runs_in)
    code_sources = _view(lambda: of.views.code_sources)
    has_delegated = _view(lambda: of.views.has_delegated)
    lineage = _view(lambda: of.mending.lineage)
    landed_as = _view(lambda: of.mending.landed_as)
    runs_beneath = _view(lambda: of.views.runs_beneath)
    timeline = _view(lambda: of.views.timeline)
    workflows_in = _view(lambda: of.views.workflows_in)
    news = _view(lambda: of.views.news)
    body = _view(lambda: of.views.body)
    report = _view(lambda: of.views.report)
    transcript = _view(lambda: of.views.transcript)
    transcript_page = _view(lambda: of.views.transcript_page)
    tree_of_last_round = _view(lambda: of.rounds.tree_of_last_round)
    repos = _view(lambda: of.views.repos)
    attachments = _view(lambda: of.views.attachments)
    content = _view(lambda: of.views.content)
    workspaces_to_compact = _view(lambda: of.saves.workspaces_to_compact)
    unsent_starts = _view(lambda: of.saves.unsent_starts)
    variables = _view(lambda: of.views.variables)
    in_the_way = _view(lambda: of.waiting.in_the_way)
