import io
from xml.etree import ElementTree

from PIL import Image

from tests.harness import linsep


def finished(api, kind, params):
    job = api.finish(api.submit(kind, params))
    return job, f"/v1/jobs/{job['id']}"


def test_a_job_lists_its_views_and_is_drawn_in_each_format(api, service):
    _, path = finished(api, "threshold.list", {"n": 2})
    assert api.get(f"{path}/plots").json()["items"] == [
        {"view": "functions", "title": "Every Boolean function"},
        {"view": "weights", "title": "Functions by the size of their weights"},
    ]
    svg = api.get(f"{path}/plot.svg")
    assert svg.headers["Content-Type"].startswith("image/svg+xml")
    assert "0110: no line" in ElementTree.fromstring(svg.content).itertext()
    assert api.get(f"{path}/plot.svg?view=functions").content == svg.content
    assert Image.open(io.BytesIO(api.get(f"{path}/plot.png?view=weights").content)).format == "PNG"
    assert len(api.get("/v1/jobs").json()["items"]) == 1
    unknown = api.get(f"{path}/plot.svg?view=tree")
    assert unknown.status_code == 404
    assert unknown.json()["detail"].endswith("no view 'tree'; it has functions, weights")
    with service.key() as stranger:
        assert {stranger.get(f"{path}/{end}").status_code for end in ("plots", "plot.svg")} == {404}


def test_a_job_with_nothing_to_draw_says_why(api):
    _, path = finished(api, "threshold.list", {"n": 0, "classes": True})
    assert "without `classes`" in api.get(f"{path}/plot.svg?view=functions").json()["detail"]
    _, path = finished(api, "regions.bound", {"hyperplanes": 9, "dimension": 3, "steps": 0})
    listed = api.get(f"{path}/plots").json()
    assert listed["items"] == []
    assert listed["undrawn"][0] == {
        "view": "regions",
        "title": "Lines that reach the bound",
        "reason": "an example is drawn for up to 7 lines in 2 dimensions",
    }
    assert api.get(f"{path}/plot.png").status_code == 404
    huge = {"dataset": {"rows": [[0], ["1e300"]], "labels": [0, 1]}}
    answer = api.get(f"{finished(api, 'threshold.check', huge)[1]}/plot.svg")
    assert answer.status_code == 422
    assert "cannot be drawn" in answer.json()["detail"]
    assert api.refusal("plot", {})[0] == "kind"


def test_a_job_that_has_not_succeeded_has_no_plots(api):
    path = f"/v1/jobs/{api.submit('threshold.count', {'n': 9}, fresh=True)['id']}"
    api.post(f"{path}/cancel")
    for end in "plots", "plot.svg", "plot.png":
        answer = api.get(f"{path}/{end}")
        assert answer.status_code == 409
        assert "cancelled" in answer.json()["detail"]


def test_a_boundary_is_drawn_from_the_stored_model_until_that_is_deleted(api):
    table = b"price,wait,stay\n$,1,yes\n$$,2,yes\n$$$,8,no\n$$,9,no\n"
    dataset = api.post("/v1/datasets", files={"file": ("meals.csv", table)}).json()
    job, path = finished(api, "train", {"dataset": dataset["id"], "model": {"type": "tree"}})
    texts = set(ElementTree.fromstring(api.get(f"{path}/plot.svg").content).itertext())
    assert {"price", "wait", "$$", "$$$"} <= texts
    api.delete(f"/v1/models/{job['result']['model_id']}")
    assert api.get(f"{path}/plots").json()["items"][0]["view"] == "tree"
    assert "has been deleted" in api.get(f"{path}/plot.svg?view=boundary").json()["detail"]


def test_the_command_line_draws_with_no_service(tmp_path):
    done = linsep("check", "a xor b", "--plot", tmp_path / "xor.svg", data_dir=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Not separable" in ElementTree.parse(tmp_path / "xor.svg").getroot().itertext()
