"""Preprocessing against SciPy's affine transform, and pictures as people have them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from core.base.errors import Refusal
from core.learning.images.framing import framing_of, stroke_width
from core.learning.images.picture import picture_row
from core.learning.images.preprocess import Preprocess
from tests.drawings import STROKES, digit_set, drawing, picture_file

IMAGES, LABELS = digit_set(60)
ROWS = IMAGES.reshape(60, -1)
FRAMING = framing_of(ROWS, (28, 28))


def deskewed(image):
    points = np.indices(image.shape).reshape(2, -1)
    covariance = np.cov(points, aweights=image.ravel())
    shear = np.array([[1, 0], [covariance[0, 1] / covariance[0, 0], 1]])
    offset = ndimage.center_of_mass(image) - shear @ (np.array(image.shape) - 1) / 2
    return ndimage.affine_transform(image, shear, offset, order=1, mode="grid-constant")


@pytest.mark.parametrize("images", [IMAGES, IMAGES[:, 1:, 3:-2]], ids=["square", "oblong"])
def test_deskewing_is_the_shear_that_the_moments_give(images):
    rows = Preprocess(deskew=True).apply(images.reshape(60, -1), images.shape[1:])
    expected = [deskewed(image.astype(float)).ravel() for image in images]
    np.testing.assert_allclose(rows, expected, atol=0.01)


def test_deskewing_takes_either_polarity_and_any_scale():
    steps = Preprocess(deskew=True, crop=20)
    expected = 1 - steps.apply(ROWS, (28, 28)) / 127.5
    np.testing.assert_allclose(steps.apply(1 - ROWS / 127.5, (28, 28)), expected, atol=1e-4)


def test_blank_images_dots_and_flat_strokes_keep_their_ink():
    images = np.zeros((4, 9, 9))
    images[1, 1, 7] = images[2, 6, 2:7] = images[3, 4, 2:7] = 1
    images[3, 5, 6] = 0.01
    rows = Preprocess(deskew=True).apply(images.reshape(4, -1), (9, 9))
    np.testing.assert_allclose(rows.sum(axis=1), images.sum(axis=(1, 2)), atol=1e-4)
    assert rows[1, 40] == 1


def test_cropping_keeps_the_middle():
    rows = Preprocess(crop=20).apply(ROWS, (28, 28))
    np.testing.assert_array_equal(rows, IMAGES[:, 4:24, 4:24].reshape(60, -1))


def test_shifts_cover_every_move_and_no_other():
    images = np.zeros((400, 7, 7))
    images[:, 3, 3] = 1
    shifted = Preprocess(shift=1, crop=5).shifter(images.reshape(400, -1), (7, 7))
    rows = shifted(np.random.default_rng(0))
    assert (rows.sum(axis=1) == 1).all()
    assert {divmod(place, 5) for place in rows.argmax(axis=1)} == {
        (y, x) for y in (1, 2, 3) for x in (1, 2, 3)
    }


@pytest.mark.parametrize("step", ["crop", "shift"])
def test_steps_larger_than_the_image_are_refused(step):
    with pytest.raises(Refusal, match="3 × 8 pixels") as refusal:
        Preprocess(**{step: 4}).shape_after((3, 8))
    assert refusal.value.field == f"preprocess.{step}"


def painted(ink, colour, paper):
    share = ink[..., None] / 255
    return np.uint8(share * colour + (1 - share) * paper)


def photograph(ink):
    y, x = np.indices(ink.shape) / 300
    light = (0.9 - 0.35 * x - 0.3 * y * y)[..., None]
    noise = np.random.default_rng(0).normal(0, 4, (*ink.shape, 3))
    return np.uint8((painted(ink, (40, 50, 140), (250, 240, 220)) * light + noise).clip(0, 255))


def on_its_side(ink):
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture_file(np.rot90(255 - ink), "JPEG", exif=exif)


def with_dirt(ink):
    dirty = 255 - ink
    dirty[190:193, 5:8] = 0
    return picture_file(dirty)


def framed(ink):
    image = Image.fromarray(255 - ink)
    ImageDraw.Draw(image).rectangle((115, 5, 295, 185), outline=0, width=2)
    return picture_file(image)


def tightly_cropped(ink):
    return picture_file(255 - ink[ndimage.find_objects(np.uint8(ink > 0))[0]])


STYLES = {
    "light on dark": picture_file,
    "dark on light": lambda ink: picture_file(255 - ink),
    "faint": lambda ink: picture_file(painted(ink, 200, 240)[..., 0]),
    "red on an equally bright green": lambda ink: picture_file(
        painted(ink, (255, 0, 0), (0, 130, 0))
    ),
    "black on nothing": lambda ink: picture_file(painted(ink, (0, 0, 0, 255), (0, 0, 0, 0))),
    "white on nothing": lambda ink: picture_file(painted(ink, (255,) * 4, (255, 255, 255, 0))),
    "grey with alpha": lambda ink: picture_file(painted(ink, (90, 255), (90, 0))),
    "palette": lambda ink: picture_file(Image.fromarray(ink).convert("P"), transparency=0),
    "one bit": lambda ink: picture_file(ink < 128),
    "sixteen bits": lambda ink: picture_file(np.uint16(ink) * 200 + 9000),
    "large": lambda ink: picture_file(ink.repeat(6, 0).repeat(6, 1)),
    "small": lambda ink: picture_file(Image.fromarray(ink).reduce(8)),
    "photograph": lambda ink: picture_file(photograph(ink), "JPEG"),
    "turned by EXIF": on_its_side,
    "dirt": with_dirt,
    "framed": framed,
    "plot with margins": lambda ink: picture_file(np.pad(ink[:, 100:], 30, constant_values=255)),
    "tightly cropped": tightly_cropped,
}


def assert_drawn_like_the_data(row, digit):
    likeness = np.corrcoef(row, ROWS)[0, 1:]
    assert LABELS[likeness.argmax()] == digit
    assert likeness.max() > 0.75
    assert row.sum() == pytest.approx(ROWS[digit == LABELS].sum(axis=1).mean(), rel=0.3)


@pytest.mark.parametrize("style", STYLES)
def test_a_picture_is_redrawn_like_the_training_images(style):
    for digit in STROKES:
        assert_drawn_like_the_data(picture_row(STYLES[style](drawing(digit)), FRAMING), digit)


def test_a_hairline_is_thickened():
    for digit in STROKES:
        ink = drawing(digit, (900, 900), (100, 200), side=600, pen=1)
        row = picture_row(picture_file(255 - ink), FRAMING)
        assert_drawn_like_the_data(row, digit)
        width = stroke_width(row.reshape(28, 28) / 255)
        assert width == pytest.approx(FRAMING.glyph.stroke, rel=0.25)


@pytest.mark.parametrize("model_is_dark", [True, False])
def test_a_training_image_comes_back_as_it_was(model_is_dark):
    rows = ROWS if model_is_dark else 255 - ROWS
    framing = framing_of(rows, (28, 28))
    for pixels in (IMAGES[0], 255 - IMAGES[0]):
        np.testing.assert_allclose(picture_row(picture_file(pixels), framing), rows[0], atol=0.01)


def test_images_that_are_not_centred_figures_are_only_resized():
    textures = np.random.default_rng(0).integers(20, 240, (30, 6, 8), np.uint8)
    framing = framing_of(textures.reshape(30, -1), (6, 8))
    assert (framing.paper, framing.glyph) == (None, None)
    np.testing.assert_allclose(
        picture_row(picture_file(textures[0]), framing), textures[0].ravel(), atol=0.01
    )

    dots = np.eye(64)
    framing = framing_of(dots, (8, 8))
    assert (framing.paper, framing.glyph) == ("dark", None)
    enlarged = np.uint8(255 - 255 * dots[10].reshape(8, 8).repeat(5, 0).repeat(5, 1))
    assert picture_row(picture_file(enlarged), framing).argmax() == 10


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (lambda: b"\x89PNG\r\n\x1a\n", "not a whole picture"),
        (lambda: picture_file(drawing(7))[:-200], "not a whole picture"),
        (lambda: picture_file(np.full((50, 50), 255, np.uint8)), "blank"),
        (lambda: picture_file(np.zeros((1, 1, 4), np.uint8)), "blank"),
        (lambda: picture_file(photograph(np.zeros((200, 300))), "JPEG"), "blank"),
        (lambda: picture_file(Image.new("1", (9000, 8000))), "64,000,000 pixels"),
    ],
)
def test_unusable_pictures_are_refused(file, message):
    with pytest.raises(Refusal, match=message):
        picture_row(file(), FRAMING)
