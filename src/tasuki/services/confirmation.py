"""How a service asks the person before it does more than they may expect."""

from collections.abc import Callable

from tasuki.domain.messages import Message

# It gets a description of what is about to happen. It returns to agree, and raises to refuse.
# Each front door has its own, because each has its own way to say yes.
Confirm = Callable[[Message], None]
