"""Gets the comments and the person's files to a run's agent, and records when they arrive."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from tasuki.agent_tools.briefing.sections import how_to_fetch
from tasuki.board import deliveries
from tasuki.board.deliveries import Position
from tasuki.board.read.attachments import get_content
from tasuki.board.read.threads import threads_of
from tasuki.domain.comments import Delivery, text_for_agent
from tasuki.domain.errors import Invalid, OverLimit, Refused, RunEnded, StorageError
from tasuki.domain.history import Attachment, Comment
from tasuki.domain.profiles import PERSON
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.text import clip, fair_shares, one_line, size
from tasuki.runners.images import ImageBudget
from tasuki.runners.protocol import Turn
from tasuki.runners.steering import Image, News, Steering

if TYPE_CHECKING:
    from tasuki.worker.context import RunContext

_LONGEST_COMMENT = 16_000  # The unit is bytes.
_LONGEST_IN_TRANSCRIPT = 500
_MOST_IN_TRANSCRIPT = 20  # The transcript names this many of the items in a briefing.
# This many of the person's comments, in this many bytes, follow a briefing that has cut them.
_MOST_CUT_COMMENTS = 100
_ROOM_FOR_CUT_COMMENTS = 48_000
_NEW_COMMENTS = (
    '\n## New since your last turn\n\nOf the comments under "Comments", you have not seen the '
    "last {count} yet. Read that part first.\n"
)


class Inbox:
    """What a run's agent has been told, first by its briefing and then while it works."""

    def __init__(self, ctx: "RunContext") -> None:
        self.steering = Steering(self._look, self._record)
        self.runner_steers = False
        self._ctx = ctx
        self._threads = threads_of(ctx.board, ctx.task)
        self._position = Position()
        self._refused_at: Position | None = None  # A handoff was last refused at this position.
        self._comments: list[Comment] = []  # These were there when the briefing was written.
        self._attachments: list[Attachment] = []  # So were these.
        self._images = ImageBudget()
        self._in_first_prompt: list[Comment | Attachment] = []
        self._cut: dict[int, News | None] = {}  # A comment's value is None once it is on its way.
        self._unrecorded: list[Comment | Attachment] = []

    def leave_to_briefing(self) -> bool:
        """Treat everything so far as part of the briefing. Say whether any of it is new."""
        arrivals = self._next_arrivals()
        self._comments += arrivals.comments
        self._attachments += arrivals.attachments
        return bool(arrivals.comments or arrivals.attachments)

    def opening(self, turn: Turn) -> Turn:
        """Return the first turn with what its conversation has not had yet."""
        ctx = self._ctx
        run_ids: set[int] = set()
        delivered: list[Delivery] = []
        if turn.conversation:
            run_ids, delivered = deliveries.conversation_so_far(
                ctx.board, ctx.task.id, self._threads, turn.conversation
            )
        had_comments = {item for delivery in delivered for item in delivery.comments}
        had_files = {item for delivery in delivered for item in delivery.attachments}

        briefing = turn.prompt.read_bytes().decode()
        shown = [comment for comment in self._comments if _is_shown(comment, briefing)]
        comments = [
            comment
            for comment in shown
            if comment.id not in had_comments and comment.run not in run_ids
        ]
        self._send_cut_comments(had_comments | {comment.id for comment in shown})
        images = self._unseen_images(had_files)
        self._in_first_prompt = [*comments, *images]

        if turn.conversation and comments:
            count = len(shown) - shown.index(comments[0])
            turn = replace(turn, prompt=ctx.folder / "resumption.md")
            turn.prompt.write_text(briefing + _NEW_COMMENTS.format(count=count), "utf-8")
        return replace(turn, images=tuple(images.values()))

    def before_start(self) -> None:
        """Prepare for a start of the program. A runner that does not steer confirms nothing."""
        self.steering.restart()
        if not self.runner_steers:
            self._record([])

    def with_news(self, reply: str) -> str:
        """Add the news to a board tool's reply, if the runner has no way of its own to send it."""
        if self.runner_steers or not self.steering.has_news():
            return reply
        return f"{reply}\n\n{self._take_news()}"

    def hand_off(self, verdict: Ending) -> None:
        """Record an agent's verdict, unless there is something that it has to read first."""
        ctx = self._ctx
        while True:
            position = self._position
            if self.steering.has_news():
                raise self._refusal()
            if deliveries.record_verdict_unless_news(
                ctx.board, ctx.run.id, verdict, self._threads, position
            ):
                return

    def _refusal(self) -> Refused:
        """Give the news in the refusal, unless the runner is about to pass it on."""
        is_first_refusal = self._refused_at != self._position
        self._refused_at = self._position
        if self.runner_steers and is_first_refusal:
            return Refused("steering.news_follows")
        return Refused("board_tools.unread_comments", comments=self._take_news())

    def _take_news(self) -> str:
        message = self.steering.prompt([])
        self.steering.confirm(message.id)
        return message.text

    def _send_cut_comments(self, known_ids: set[int]) -> None:
        """Make news of the person's comments for which the briefing has had no room."""
        cut = [one for one in self._comments if one.author == PERSON and one.id not in known_ids]
        cut = cut[-_MOST_CUT_COMMENTS:]
        sizes = [min(size(comment.body), _LONGEST_COMMENT) for comment in cut]
        for comment, room in zip(cut, fair_shares(sizes, _ROOM_FOR_CUT_COMMENTS), strict=True):
            self._cut.setdefault(comment.id, _news_of_comment(comment, room))

    def _unseen_images(self, had_files: set[int]) -> dict[Attachment, Image]:
        """Return the images for the first prompt. If not all of them fit, the latest do."""
        self._images = ImageBudget()
        for attachment in self._attachments:
            if attachment.id in had_files:
                self._images.count_earlier(attachment)

        images = {}
        for attachment in reversed(self._attachments):
            if attachment.id not in had_files and self.runner_steers:
                image = self._as_image(attachment, self._content_of(attachment) or b"")
                if image:
                    images[attachment] = image
        return dict(reversed(images.items()))

    def _next_arrivals(self) -> deliveries.Arrivals:
        ctx = self._ctx
        arrivals = deliveries.arrivals_after(ctx.board, ctx.run.id, self._threads, self._position)
        self._position = arrivals.position
        return arrivals

    def _look(self) -> list[News]:
        position = self._position
        try:
            self._store_deliveries()
            arrivals = self._next_arrivals()
            files = [(file, self._content_of(file)) for file in arrivals.attachments]
        except StorageError:  # The lease decides how long the run can go on without the board.
            self._position = position
            return []

        news = [item for item in self._cut.values() if item]
        self._cut = dict.fromkeys(self._cut)
        news += [_news_of_comment(comment, _LONGEST_COMMENT) for comment in arrivals.comments]
        for file, content in files:
            if content is not None:
                news.append(self._news_of_file(file, content))
        return news

    def _news_of_file(self, attachment: Attachment, content: bytes) -> News:
        path = self._ctx.give(attachment, content)
        text = f"The person has attached a file to #{attachment.task}: {path}"
        return News(attachment, text, True, self._as_image(attachment, content))

    def _content_of(self, attachment: Attachment) -> bytes | None:
        """Return the file's bytes, or None if the person has removed it again."""
        return get_content(self._ctx.board, attachment.id)

    def _as_image(self, attachment: Attachment, content: bytes) -> Image | None:
        try:
            return self._images.admit(attachment.name, content)
        except (Invalid, OverLimit) as error:
            self._ctx.transcript.entry(Speaker.TASUKI, str(error))
            return None

    def _record(self, news: list[News]) -> None:
        """Record a delivery. The model has the briefing by then too."""
        lines = [
            f"Delivered with the briefing: {_describe(item)}"
            for item in self._in_first_prompt
            if isinstance(item, Attachment) or item.author == PERSON
        ]
        lines = lines[-_MOST_IN_TRANSCRIPT:]
        lines += [f"Delivered: {_describe(item.source)}" for item in news]
        for line in lines:
            self._ctx.transcript.entry(Speaker.TASUKI, line)

        self._unrecorded += [*self._in_first_prompt, *(item.source for item in news)]
        self._in_first_prompt = []
        with suppress(StorageError):  # The next look tries again.
            self._store_deliveries()

    def _store_deliveries(self) -> None:
        if self._unrecorded:
            with suppress(RunEnded):
                deliveries.record_delivery(self._ctx.board, self._ctx.run.id, self._unrecorded)
            self._unrecorded = []


def _news_of_comment(comment: Comment, room: int) -> News:
    body = clip(comment.body, room, how_to_fetch(comment.task, "comments"))
    text = f"New comment on #{comment.task} from {text_for_agent(comment.author, body)}"
    return News(comment, text, comment.author == PERSON)


def _is_shown(comment: Comment, briefing: str) -> bool:
    """Say whether a briefing has the whole of a comment. It cuts them if there are too many."""
    text = comment.text_for_agent
    return f"\n\n{text}\n\n" in briefing or f"\n\n{text.rstrip()}\n\n" in briefing


def _describe(item: Comment | Attachment) -> str:
    if isinstance(item, Attachment):
        return f"the file {item.name}"
    words = one_line(item.body, _LONGEST_IN_TRANSCRIPT)
    if item.author == PERSON:
        return f'the comment "{words}"'
    return f'a comment by {item.author}, "{words}"'
