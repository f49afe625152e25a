"""What every tool has in common: how it is called, and what it returns."""

from collections.abc import Callable, Iterable
from typing import Any

from tasuki.agent_loop import messages
from tasuki.domain.errors import Invalid, OverLimit
from tasuki.domain.immutable import immutable
from tasuki.domain.tool_schemas import ToolSpec
from tasuki.runners.images import ImageBudget
from tasuki.runners.steering import Image


@immutable
class Output:
    text: str
    images: tuple[Image, ...] = ()
    is_error: bool = False


@immutable
class Handler:
    """A tool. `run` gets the arguments, and the bytes that there is room for.

    It raises `Invalid` for wrong arguments.
    """

    spec: ToolSpec
    run: Callable[[dict[str, Any], int], Output]

    @property
    def name(self) -> str:
        return self.spec["name"]


def of_image(name: str, content: bytes) -> Output:
    """Return an image in a form that every provider accepts, or say why that is not possible."""
    try:
        image = ImageBudget().admit(name, content)
    except (Invalid, OverLimit) as error:
        return Output(str(error), is_error=True)
    if not image:
        return Output(f"{name} is neither text nor an image.", is_error=True)
    return Output(f"{name} is this image.", (image,))


def as_json(images: Iterable[Image]) -> list[messages.Image]:
    return [messages.Image(media_type=image.media_type, base64=image.base64) for image in images]
