"""MNIST's four files: found in a folder or downloaded to one, and checked either way."""

import gzip
import hashlib
import io
import zlib
from dataclasses import dataclass
from pathlib import Path

from cli.connection import progress_bar
from cli.errors import CommandError, Exit

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist/"
MAX_BYTES = 64 << 20
"""The largest of the files has 47 MB, uncompressed."""


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    """Of the uncompressed file, since copies are compressed in different ways."""


@dataclass(frozen=True)
class Part:
    images: File
    labels: File


PARTS = {
    "train": Part(
        File(
            "train-images-idx3-ubyte",
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        ),
        File(
            "train-labels-idx1-ubyte",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        ),
    ),
    "test": Part(
        File(
            "t10k-images-idx3-ubyte",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        ),
        File(
            "t10k-labels-idx1-ubyte",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ),
    ),
}


def from_folder(file: File, folder: Path) -> bytes:
    """The uncompressed file, under any of the names and folders that common copies use."""
    names = (file.name, file.name.replace("-idx", ".idx"))
    places = (folder, folder / "raw", folder / "MNIST" / "raw")
    paths = [place / f"{name}{end}" for place in places for name in names for end in (".gz", "")]
    found = [path for path in paths if path.is_file()]
    if not found:
        raise CommandError(f"{folder} has no {file.name}.gz or {file.name}", Exit.BAD_INPUT)
    for path in found:
        if content := _read(file, path):
            return content
    message = f"{found[0]} fails MNIST's checksum; replace it, or leave out --from to download it"
    raise CommandError(message, Exit.BAD_INPUT)


def from_mirror(file: File, mirror: str, cache: Path) -> bytes:
    """The uncompressed file. It is downloaded unless the cache has a sound copy."""
    path = cache / f"{file.name}.gz"
    if path.is_file() and (content := _read(file, path)):
        return content
    url = f"{mirror.rstrip('/')}/{path.name}"
    packed = _download(url, path.name)
    if not (content := _checked(file, packed)):
        raise CommandError(f"{url} fails MNIST's checksum; try again, or use --mirror or --from")
    cache.mkdir(parents=True, exist_ok=True)
    path.write_bytes(packed)
    return content


def _download(url: str, title: str) -> bytes:
    import httpx

    received = bytearray()
    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=30) as response,
            progress_bar(title) as show,
        ):
            if not response.is_success:
                raise httpx.HTTPError(f"{response.status_code} {response.reason_phrase}")
            size = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > MAX_BYTES:
                    break
                done = response.num_bytes_downloaded
                show(done / size if size else 0, f"{done / 1e6:.1f} MB")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        message = f"cannot download {url}: {error}. Try again, or use --mirror or --from"
        raise CommandError(message) from None
    return bytes(received)


def _read(file: File, path: Path) -> bytes | None:
    with path.open("rb") as opened:
        return _checked(file, opened.read(MAX_BYTES))


def _checked(file: File, content: bytes) -> bytes | None:
    # The name does not tell: browsers and servers unpack .gz files on the way.
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES)
        except (OSError, EOFError, zlib.error):
            return None
    return content if hashlib.sha256(content).hexdigest() == file.sha256 else None
