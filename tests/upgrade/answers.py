"""A service's answers in a form that can be stored, and compared with a later version's."""

import csv
import hashlib
import io
import json
import math

import numpy as np

from tests.harness import Api


class Callers:
    """Asks one service as any of the keys, which are given by name."""

    def __init__(self, url, keys):
        self.clients = {name: Api(url, key) for name, key in keys.items()}

    def ask(self, who, path, body=None, headers=None):
        """A GET, or with a body a POST."""
        method = "GET" if body is None else "POST"
        response = self.clients[who].request(method, path, json=body, headers=headers)
        return {"status": response.status_code, "content": _content(response)}


def _content(response):
    """Files become records, so that a new column or array counts as an added field."""
    match response.headers["Content-Type"].partition(";")[0]:
        case "application/json":
            return response.json()
        case "application/jsonl":
            return list(map(json.loads, response.text.splitlines()))
        case "text/csv":
            return list(csv.DictReader(io.StringIO(response.text)))
        case "application/octet-stream":
            arrays = np.load(io.BytesIO(response.content))
            return {name: _digest(array) for name, array in arrays.items()}
        case media_type:  # errors, plots and metrics, whose wording and looks may change
            return media_type


def _digest(array):
    return hashlib.sha256(json.dumps(array.tolist()).encode()).hexdigest()


def differences(old, new, place=""):
    """Each value of `old` that `new` has lost or changed. Added fields are no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from differences(value, new[name], f"{place}.{name}")
            else:
                yield f"{place}.{name} is lost"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif not _is_same(old, new, place):
        yield f"{place} was {old!r:.200}, and is {new!r:.200}"


def _is_same(old, new, place):
    if ".probabilities[" in place:  # computed anew, in single precision, on another processor
        return math.isclose(old, new, abs_tol=1e-4)
    return type(old) is type(new) and old == new
