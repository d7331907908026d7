"""`linsep mnist` and digit models, on generated digits that stand in for MNIST."""

import functools
import gzip
import hashlib
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from typer.testing import CliRunner

from cli import mnist_files
from cli.commands import mnist
from cli.errors import CommandError
from tests.drawings import STROKES, digit_set, drawing, idx_file, picture_file
from tests.harness import eventually

IMAGES, LABELS = digit_set(180)
FILES = {
    "train-images-idx3-ubyte": idx_file(IMAGES[:150]),
    "train-labels-idx1-ubyte": idx_file(LABELS[:150]),
    "t10k-images-idx3-ubyte": idx_file(IMAGES[150:]),
    "t10k-labels-idx1-ubyte": idx_file(LABELS[150:]),
}


@pytest.fixture(autouse=True)
def stand_in_checksums(monkeypatch):
    def stand_in(file):
        return mnist_files.File(file.name, hashlib.sha256(FILES[file.name]).hexdigest())

    for role, part in mnist_files.PARTS.items():
        replaced = mnist_files.Part(stand_in(part.images), stand_in(part.labels))
        monkeypatch.setitem(mnist_files.PARTS, role, replaced)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server, with its `folder`, its `url` and the paths that were `asked` for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "mirror"
    folder.mkdir()
    for name, content in FILES.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content))
    handler = functools.partial(Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder, server.url, server.asked = (
            folder,
            f"http://127.0.0.1:{server.server_port}",
            [],
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(api, service, mirror, tmp_path):
    def command(*arguments):
        options = ["--url", service.url, "--mirror", mirror.url, "--cache", tmp_path / "cache"]
        key = {"LINSEP_KEY": api.headers["Authorization"].removeprefix("Bearer ")}
        words = list(map(str, [*arguments, *options]))
        return CliRunner().invoke(mnist.app, words, env=key, catch_exceptions=False).stdout

    return command


def test_get_downloads_and_uploads_only_once(run, api, mirror):
    ids = json.loads(run("get"))
    stored = api.get(f"/v1/datasets/{ids['train']}").json()
    assert (stored["rows"], stored["classes"], stored["image_shape"]) == (150, [0, 4, 7], [28, 28])
    assert json.loads(run("get")) == ids
    api.delete(f"/v1/datasets/{ids['test']}")
    assert json.loads(run("get"))["test"] != ids["test"]
    assert sorted(mirror.asked) == sorted(f"/{name}.gz" for name in FILES)


def test_get_takes_a_folder_as_other_tools_leave_it(run, api, mirror, tmp_path):
    raw = tmp_path / "copy" / "MNIST" / "raw"
    raw.mkdir(parents=True)
    for name, content in FILES.items():
        (raw / name.replace("-idx1", ".idx1")).write_bytes(content)
    ids = json.loads(run("get", "--from", tmp_path / "copy"))
    assert api.get(f"/v1/datasets/{ids['test']}").json()["rows"] == 30
    assert mirror.asked == []


@pytest.mark.parametrize("spoil", [lambda packed: packed[:-20], lambda _: b"<html>Sign in</html>"])
def test_a_spoilt_file_is_refused_and_never_kept(mirror, tmp_path, spoil):
    file = mnist_files.PARTS["train"].images
    served, cache = mirror.folder / f"{file.name}.gz", tmp_path / "cache"
    sound = served.read_bytes()
    served.write_bytes(spoil(sound))
    with pytest.raises(CommandError, match="fails MNIST's checksum"):
        mnist_files.from_mirror(file, mirror.url, cache)
    with pytest.raises(CommandError, match="fails MNIST's checksum"):
        mnist_files.from_folder(file, mirror.folder)
    assert not cache.exists()

    cache.mkdir()
    served.rename(cache / served.name)
    served.write_bytes(sound)
    assert mnist_files.from_mirror(file, mirror.url, cache) == FILES[file.name]


def test_a_missing_file_is_named(mirror, tmp_path):
    file = mnist_files.PARTS["test"].labels
    with pytest.raises(CommandError, match=f"{file.name}.gz: 404"):
        mnist_files.from_mirror(file, f"{mirror.url}/elsewhere/", tmp_path)
    with pytest.raises(CommandError, match=f"has no {file.name}.gz"):
        mnist_files.from_folder(file, tmp_path)


def test_the_table_leaves_four_models_that_read_a_png(run, api):
    lines = json.loads(run("table", "--json", "--seeds", 1))
    assert [line["lecture_error"] for line in lines] == [0.024, 0.016, 0.009, 0.011]
    for line in lines:
        assert line["error"] == 0
        predict = f"/v1/models/{line['runs'][0]['model_id']}/predict"
        for digit in STROKES:
            png = picture_file(255 - drawing(digit, pen=3))
            assert api.post(predict, files={"file": png}).json()["predictions"] == [digit]
        raw = api.post(predict, json={"rows": IMAGES[150:156].reshape(6, -1).tolist()})
        assert raw.json()["predictions"] == LABELS[150:156].tolist()
    assert run("table", "--only", "svm").splitlines()[1].split()[:3] == ["SVM", "1.1%", "0.00%"]


def test_a_long_fit_reports_progress_and_can_be_cancelled(api):
    rng = np.random.default_rng(0)
    noise = {"rows": rng.random((1500, 3)).tolist(), "labels": rng.integers(0, 2, 1500).tolist()}
    endless = {"type": "svm", "C": 1e9, "tolerance": 1e-9, "max_steps": 10**8}
    job = api.submit("train", {"dataset": noise, "model": endless})
    eventually(lambda: api.job(job)["progress"] > 0)
    api.post(f"/v1/jobs/{job['id']}/cancel")
    assert api.job(job, wait=10)["status"] == "cancelled"
