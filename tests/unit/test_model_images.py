"""An image goes to a model only in a form that every provider accepts."""

import random
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from tasuki.domain.errors import Invalid, OverLimit
from tasuki.runners.images import ImageBudget


def encoded(picture, kind="PNG", **options):
    content = BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


def noise(width, height):
    pixels = random.Random(0).randbytes(3 * width * height)
    return encoded(Image.frombytes("RGB", (width, height), pixels), compress_level=0)


def sent(content):
    return Image.open(BytesIO(b64decode(ImageBudget().admit("a", content).base64)))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_an_ordinary_image_is_sent_as_it_is(kind):
    content = encoded(Image.new("RGB", (40, 30)), kind)
    image = ImageBudget().admit("a.txt", content)
    assert (image.media_type, b64decode(image.base64)) == (f"image/{kind.lower()}", content)


def test_another_file_is_no_image_whatever_its_name():
    assert ImageBudget().admit("a.png", b"<svg/>") is None


def test_a_large_screenshot_is_scaled_down_and_a_large_photo_becomes_a_jpeg():
    screenshot = sent(encoded(Image.new("RGB", (4000, 1000))))
    assert (screenshot.format, screenshot.size) == ("PNG", (2000, 500))
    assert sent(noise(1100, 1100)).format == "JPEG"


def test_an_animation_becomes_its_first_frame():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    still = sent(encoded(first, "GIF", save_all=True, append_images=[second]))
    assert (still.format, still.getpixel((0, 0))) == ("PNG", (255, 0, 0, 255))


def test_a_broken_image_and_one_that_would_fill_the_memory_are_refused():
    with pytest.raises(Invalid, match="cannot be decoded"):
        ImageBudget().admit("a", noise(50, 50)[:1000])
    with pytest.raises(OverLimit, match="50,000,000 pixels"):
        ImageBudget().admit("a", encoded(Image.new("1", (10_000, 10_000))))


@pytest.mark.parametrize(("side", "count"), [(8, 20), (950, 4)])
def test_a_conversation_has_room_for_only_so_many(side, count):
    budget, content = ImageBudget(), noise(side, side)
    for _ in range(count):
        assert budget.admit("a", content)
    with pytest.raises(OverLimit, match="no room"):
        budget.admit("a", content)
