import io

import numpy as np
from PIL import Image

from tests.harness import Service, eventually

FLOWERS = "length,colour,kind\n" + "".join(
    f"{length},{colour},{'tall' if length > 20 else 'short'}\n"
    for length in (*range(15), *range(26, 41))
    for colour in ("red", "None")
)


def trained(api, model="perceptron", content=FLOWERS, **params):
    dataset = api.post("/v1/datasets", files={"file": ("data", content)}).json()["id"]
    result = api.result("train", {"dataset": dataset, "model": {"type": model}, **params})
    return result, f"/v1/models/{result['model_id']}"


def fault(answer):
    assert answer.status_code == 422, answer.text
    return answer.json()["errors"][0]["field"]


def test_weights_and_curve_outlive_a_restart_and_the_model_predicts(deployment, tmp_path):
    with Service(tmp_path, **deployment) as service:
        result, url = trained(service.admin)
        weights = service.admin.get(f"{url}/weights").json()
        service.stop()
        service.start()
        assert service.admin.get(f"{url}/weights").json() == weights
        assert service.admin.get(f"{url}/history").json()["history"] == result["history"]
        answer = service.admin.post(f"{url}/predict", json={"rows": [[2, "red"], [39.5, None]]})
        assert answer.json()["predictions"] == ["short", "tall"]


def test_exported_weights_give_the_models_answers(api):
    _, url = trained(api)
    as_json = api.get(f"{url}/weights").json()
    arrays = np.load(io.BytesIO(api.get(f"{url}/weights.npz").content), allow_pickle=False)
    assert as_json["inputs"] == arrays["inputs"].tolist() == ["length", "colour=None", "colour=red"]
    assert all(arrays[name].tolist() == values for name, values in as_json["arrays"].items())
    inputs = ([[x, 0, 1] for x in range(40)] - arrays["encoding.centre"]) / arrays["encoding.scale"]
    fires = inputs @ arrays["weights"][0] + arrays["bias"][0] >= 0
    answer = api.post(f"{url}/predict", json={"rows": [[x, "red"] for x in range(40)]})
    assert answer.json()["predictions"] == arrays["classes"][fires.astype(int)].tolist()


def test_many_rows_are_predicted_and_refused_as_a_few_are(api):
    url, rows = f"{trained(api)[1]}/predict", [[2, "red"], [39.5, "green"]] * 15_000
    answer = api.post(url, json={"rows": rows, "unseen": "missing"})
    assert answer.json()["predictions"] == ["short", "tall"] * 15_000
    assert fault(api.post(url, json={"rows": rows, "unseen": "guess"})) == "unseen"


def test_a_file_is_predicted_and_bad_input_names_its_field(api):
    _, url = trained(api, "tree")
    url, file = f"{url}/predict", {"file": ("new.csv", "colour;length\nred;1,5\ngreen;33\n")}
    answer = api.post(url, files=file, params={"unseen": "missing", "separator": "semicolon"})
    assert answer.json()["predictions"] == ["short", "tall"]
    assert fault(api.post(url, files=file)) == "file"
    assert fault(api.post(url, files={"other": ("new.csv", "1,red")})) == "file"
    assert fault(api.post(url, json={"rows": [[1, "red"], [1]]})) == "rows[1]"
    assert fault(api.post(url, json={"rows": [["long", "red"]]})) == "rows[0][0]"
    assert fault(api.post(url, json={"rows": []})) == "rows"
    assert (
        fault(api.post(url, json={"rows": [[1, "red"]], "probabilities": True})) == "probabilities"
    )


def test_an_image_model_classifies_a_png(api):
    pixels, stands = np.zeros((40, 12, 12), np.uint8), np.arange(40) % 2
    for number, image in enumerate(pixels):
        (image.T if stands[number] else image)[5:7, 2:10] = 200 + number
    arrays, picture = io.BytesIO(), io.BytesIO()
    np.savez(arrays, x=pixels, y=stands)
    _, url = trained(api, content=arrays.getvalue(), preprocess={"deskew": True})
    Image.fromarray(255 - pixels[1]).resize((120, 120)).save(picture, "PNG")
    file = {"file": ("bar.png", picture.getvalue())}
    assert api.post(f"{url}/predict", files=file).json()["predictions"] == [1]
    assert fault(api.post(f"{trained(api)[1]}/predict", files=file)) == "file"


def test_models_are_listed_hidden_from_other_keys_and_deleted(api, service):
    result, url = trained(api)
    assert [item["id"] for item in api.get("/v1/models").json()["items"]] == [result["model_id"]]
    assert api.get(url).json()["features"] == ["length", "colour"]
    with service.key() as other:
        answers = [other.get(url + end) for end in ("", "/weights", "/weights.npz", "/history")]
        answers += [other.delete(url), other.post(f"{url}/predict", json={"rows": [[1, "red"]]})]
    assert {answer.status_code for answer in answers} == {404}
    assert api.refusal("predict", {"model": result["model_id"], "rows": [[1, "red"]]})[0] == "kind"
    assert (api.delete(url).status_code, api.get(url).status_code) == (204, 404)


def test_epochs_can_be_read_while_the_job_runs_and_it_can_be_cancelled(api):
    model = {"type": "perceptron", "epochs": 100_000}
    job = api.submit("train", {"dataset": "parity-17", "model": model})
    rows = eventually(lambda: api.get(f"/v1/jobs/{job['id']}/rows").json()["items"])
    assert (rows[0]["epoch"], api.job(job)["status"]) == (1, "running")
    api.post(f"/v1/jobs/{job['id']}/cancel")
    assert api.finish(job)["status"] == "cancelled"
    assert api.get("/v1/models").json()["items"] == []
