"""Hands a runner the comments and files that arrive while its agent works.

A runner that has `STEERS = True` does four things:

- It builds each prompt with `prompt`, and adds what `take` returns to the turn that is under way.
- It calls `confirm` when its program has passed such a message to the model.
- It refuses tool calls while `holds_calls` says so.
- It gives an agent that has stopped another prompt while `has_news` says so.
"""

import threading
import time
from collections.abc import Callable, Sequence

from tasuki.domain.history import Attachment, Comment
from tasuki.domain.immutable import immutable

HELD = (
    "This call was not run, because the person has sent a new message. "
    "Read that first, and repeat the call only if it still applies."
)
HELD_FOR_SUBAGENT = (
    "This call was not run, because the person has sent the main agent a new message. "
    "Stop now, and answer with what you have done so far."
)
_CLOSING = "Take this into account before your next step."
_SECONDS_BETWEEN_LOOKS = 0.15


@immutable
class Image:
    """An image in a format and of a size that every provider accepts."""

    name: str
    media_type: str
    base64: str

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@immutable
class News:
    """One comment or attachment, as the agent is told of it."""

    source: Comment | Attachment
    text: str
    is_from_person: bool
    image: Image | None = None


@immutable
class UserMessage:
    """Something for a runner to send. Its last text is always Tasuki's own, if it has news."""

    id: str  # This is a UUID.
    texts: Sequence[str]
    images: Sequence[Image]
    news: Sequence[str] = ()  # These of its texts are the news.

    @property
    def text(self) -> str:
        return "\n\n".join(self.texts)


def _ignore(_news: list[News]) -> None:
    pass


class Steering:
    """Follows each piece of news from its arrival to the model. Any thread may call it.

    `look` returns what has arrived since its last call. `record` gets what has reached the model.
    """

    def __init__(
        self, look: Callable[[], list[News]] = list, record: Callable[[list[News]], None] = _ignore
    ) -> None:
        self._look = look
        self._record = record
        self._lock = threading.RLock()
        self._looked_at = 0.0
        self._waiting: list[News] = []  # The runner has not taken these yet.
        self._sent: dict[str, list[News]] = {}  # These messages are not confirmed yet.
        self._unseen: list[News] = []  # The model's next call may be made without these.

    def prompt(self, texts: Sequence[str], images: Sequence[Image] = ()) -> UserMessage:
        """Return a prompt for an agent that is not working, with the news at its end."""
        with self._lock:
            self._refresh()
            self._unseen = []
            return self._send([text for text in texts if text], images)

    def take(self) -> UserMessage | None:
        """Return the news for an agent that is working. This is cheap enough for any loop."""
        with self._lock:
            if not self.has_waiting_news():
                return None
            return self._send([], ())

    def has_waiting_news(self) -> bool:
        """Say whether there is news to take. This is as cheap as `take`."""
        with self._lock:
            if time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS:
                self._refresh()
            return bool(self._waiting)

    def confirm(self, message_id: str) -> None:
        """Note that the model has a message, and so all earlier ones. Another id is ignored."""
        with self._lock:
            while message_id in self._sent:
                news = self._sent.pop(next(iter(self._sent)))
                self._unseen = [item for item in self._unseen if item not in news]
                self._record(news)

    def has_news(self) -> bool:
        """Say whether there is anything that the model does not know yet."""
        with self._lock:
            self._refresh()
            return bool(self._unseen)

    def holds_calls(self) -> bool:
        """Say whether the person has said something that the model does not know yet."""
        with self._lock:
            self._refresh()
            return any(item.is_from_person for item in self._unseen)

    def passed_on(self, note: str) -> None:
        """Count a comment of the person's as delivered, because its text is sent in another way."""
        with self._lock:
            self._refresh()
            for item in self._waiting:
                is_note = isinstance(item.source, Comment) and item.source.body == note
                if is_note and item.is_from_person:
                    self._waiting.remove(item)
                    self._unseen.remove(item)
                    self._record([item])
                    return

    def restart(self) -> None:
        """Offer the unconfirmed news again, because the program that got it has ended."""
        with self._lock:
            unconfirmed = [item for news in self._sent.values() for item in news]
            self._waiting = [*unconfirmed, *self._waiting]
            self._unseen = list(self._waiting)
            self._sent = {}

    def _refresh(self) -> None:
        news = self._look()
        self._looked_at = time.monotonic()
        self._waiting += news
        self._unseen += news

    def _send(self, texts: list[str], images: Sequence[Image]) -> UserMessage:
        import uuid

        news, self._waiting = self._waiting, []
        if news:
            texts = [*texts, *(item.text for item in news), _CLOSING]
        images = [*images, *(item.image for item in news if item.image)]
        message = UserMessage(str(uuid.uuid4()), texts, images, [item.text for item in news])
        self._sent[message.id] = news
        return message
