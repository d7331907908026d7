import importlib
import pkgutil
import re
from collections import Counter

import httpx
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from pydantic import BaseModel

from api import routes


def test_the_document_is_valid_and_its_page_needs_no_network(service):
    with httpx.Client(base_url=service.url) as anyone:
        validate(anyone.get("/openapi.json").json())
        assets = re.findall(r'(?:src|href)="([^"]+)"', anyone.get("/docs").text)
        assert len(assets) == 5
        assert all(path.startswith("/") and anyone.get(path).is_success for path in assets)


def test_every_example_job_succeeds_with_an_answer_of_the_documented_shape(api):
    document = api.get("/openapi.json").json()
    body = document["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]
    shape = Draft202012Validator({"$ref": "#/components/schemas/Job", **document})
    jobs = [api.submit(**example["value"], fresh=True) for example in body["examples"].values()]
    for job in map(api.finish, jobs):
        assert job["status"] == "succeeded", job
        shape.validate(job)
    assert {job["kind"] for job in jobs} == {
        k["name"] for k in api.get("/v1/kinds").json()["items"]
    }


def test_no_two_models_share_a_name_since_one_would_replace_the_other_in_the_document():
    for module in pkgutil.walk_packages(routes.__path__, "api.routes."):
        importlib.import_module(module.name)
    models = [BaseModel]
    for model in models:
        models.extend(model.__subclasses__())
    ours = {model for model in models if model.__module__.split(".")[0] in ("api", "core")}
    names = Counter(model.__name__ for model in ours)
    assert "Reading" in names
    assert [name for name, count in names.items() if count > 1] == []
