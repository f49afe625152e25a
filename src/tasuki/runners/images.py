"""Prepares attached images for a model.

An image that a provider refuses stays in the conversation, and fails every later request. So each
is decoded first, and kept within the strictest limits of the providers.
"""

import warnings
from base64 import b64encode
from io import BytesIO
from typing import TYPE_CHECKING

from tasuki.domain.errors import Invalid, OverLimit
from tasuki.domain.history import Attachment
from tasuki.domain.images import media_type
from tasuki.runners.steering import Image

if TYPE_CHECKING:
    import PIL.Image

_LONGEST_SIDE = 2000
_MOST_PIXELS = 50_000_000  # A larger image would take too much memory to decode.
_MOST_BYTES = 3_000_000
# A request holds all the images of its conversation, and base64 adds a third to their size.
_MOST_IMAGES = 20
_MOST_BYTES_IN_ALL = 12_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


class ImageBudget:
    """Counts the images of one conversation."""

    def __init__(self) -> None:
        self._count = 0
        self._bytes = 0

    def count_earlier(self, attachment: Attachment) -> None:
        self._count += 1
        self._bytes += min(attachment.size, _MOST_BYTES)

    def admit(self, name: str, content: bytes) -> Image | None:
        """Return a file as an image, or None if it is no image. Refuse one that cannot be sent."""
        if not media_type(content):
            return None
        if self._count >= _MOST_IMAGES:
            raise OverLimit("steering.too_many_images", name=name)
        content = _fitted(name, content)
        if self._bytes + len(content) > _MOST_BYTES_IN_ALL:
            raise OverLimit("steering.too_many_images", name=name)

        self._count += 1
        self._bytes += len(content)
        return Image(name, media_type(content) or "", b64encode(content).decode())


def _fitted(name: str, content: bytes) -> bytes:
    """Return the file itself if every provider accepts it, and otherwise a smaller copy."""
    import PIL.Image

    try:
        with warnings.catch_warnings(action="ignore"):
            picture = PIL.Image.open(BytesIO(content), formats=_FORMATS)
        if picture.width * picture.height > _MOST_PIXELS:
            raise PIL.Image.DecompressionBombError
        picture.load()

        is_plain = picture.format != "GIF" and not getattr(picture, "is_animated", False)
        if is_plain and max(picture.size) <= _LONGEST_SIDE and len(content) <= _MOST_BYTES:
            return content
        return _smaller_copy(picture)
    except PIL.Image.DecompressionBombError:
        raise OverLimit("steering.image_too_large", name=name, pixels=_MOST_PIXELS) from None
    except Exception:  # Pillow's decoders raise many kinds of error.
        raise Invalid("steering.image_broken", name=name) from None


def _smaller_copy(picture: "PIL.Image.Image") -> bytes:
    """Prefer PNG, which keeps small text readable. A photo fits only as a JPEG."""
    from PIL import ImageOps

    picture = ImageOps.exif_transpose(picture).convert("RGBA")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    copy = BytesIO()
    picture.save(copy, "PNG", compress_level=3)
    if copy.tell() > _MOST_BYTES:
        copy = BytesIO()
        picture.convert("RGB").save(copy, "JPEG", quality=80)
    return copy.getvalue()
