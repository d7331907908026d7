"""Generated handwriting: three digits, drawn with a wobbly pen and framed as MNIST's are."""

import io

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

STROKES = {
    0: [(0.5 + 0.33 * np.sin(turn), 0.5 - 0.5 * np.cos(turn)) for turn in np.linspace(0, 6.3, 14)],
    4: [(0.25, 0), (0.15, 0.55), (0.75, 0.55), (0.75, 0), (0.75, 1)],
    7: [(0.15, 0), (0.85, 0), (0.4, 1)],
}


def drawing(digit, size=(300, 200), corner=(150, 30), side=120, pen=12, seed=0):
    """How much ink each pixel has, from 0 to 255."""
    rng = np.random.default_rng(seed)
    points = np.array(STROKES[digit]) + rng.normal(0, 0.02, (len(STROKES[digit]), 2))
    points[:, 0] += rng.normal(0, 0.1) * (points[:, 1] - 0.5)
    image = Image.new("L", size)
    ImageDraw.Draw(image).line((points * side + corner).ravel().tolist(), 255, pen, "curve")
    return np.asarray(image)


def digit_set(count, seed=0):
    """28 × 28 images as bytes, and their labels."""
    labels = np.resize(np.uint8(list(STROKES)), count)
    images = np.zeros((count, 28, 28), np.uint8)
    for number, digit in enumerate(labels):
        large = Image.fromarray(drawing(digit, (140, 140), (25, 25), 88, 11, (seed, number)))
        small = np.asarray(large.reduce(5))
        images[number] = ndimage.shift(
            small, np.rint(14 - np.array(ndimage.center_of_mass(small))), order=0
        )
    return images, labels


def picture_file(pixels, file_type="PNG", **options):
    file = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(file, file_type, **options)
    return file.getvalue()


def idx_file(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
