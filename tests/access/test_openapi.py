"""The OpenAPI documents are enough to integrate from."""

import json
import re
from pathlib import Path

from jsonschema import Draft202012Validator

LISTED = Path(__file__).with_name("operations.txt")
SIGN_IN = ("sign_in", "sign_in_by_link", "get_link_holder")


def documents(apis):
    return {each.service: each.document for each in apis.operations}


def test_operations_keep_their_ids_and_roles(apis):
    """Clients are generated from these. Add new operations to the list; change none."""
    found = [
        f"{each.name} {each.method} {each.path} {','.join(each.roles or ['-'])}"
        for each in apis.operations
    ]
    assert sorted(found) == LISTED.read_text().splitlines()
    assert len({each.name for each in apis.operations}) == len(found)


def test_each_operation_says_what_it_does_who_may_and_how_it_fails(apis):
    for each in apis.operations:
        spec, components = each.spec, each.document["components"]
        assert spec["summary"] != each.id.replace("_", " ").title(), each.name
        assert spec["tags"], each.name
        if each.path.startswith("/v1/") and each.id not in SIGN_IN:
            assert set(spec["security"][0]) <= set(components["securitySchemes"]), each.name
        for status, response in spec["responses"].items():
            if status.startswith("2"):
                assert response.get("content", {}).get("application/json") != {"schema": {}}, (
                    each.name
                )
            else:
                shared = components["responses"][response["$ref"].rpartition("/")[2]]
                assert list(shared["content"]) == ["application/problem+json"]
        assert not each.roles or {"401", "403", "429"} <= set(spec["responses"])


def test_each_request_body_has_an_example(apis):
    """The walk sends these, and so shows that they work."""
    with_body = [each for each in apis.operations if each.json_body]
    assert [each.name for each in with_body if "example" not in each.json_body] == []


def test_each_example_and_reference_is_valid(apis):
    for document in documents(apis).values():
        components = document["components"]
        for kind, name in re.findall(r"#/components/(\w+)/([\w.-]+)", str(document)):
            assert name in components[kind]
        for name, model in components["schemas"].items():
            for schema in (model, *model.get("properties", {}).values()):
                validator = Draft202012Validator(schema | {"components": components})
                assert all(map(validator.is_valid, schema.get("examples", ()))), (name, schema)


def test_event_webhooks_are_described(apis):
    event = documents(apis)["agent"]["webhooks"]["event"]["post"]
    assert event["operationId"] == "post_event"
    assert "webhook-signature" in {header["name"] for header in event["parameters"]}
    assert "Event" in str(event["requestBody"])


def test_a_runs_stream_is_as_described(apis):
    document = documents(apis)["agent"]
    responses = document["paths"]["/v1/runs/{id}/events"]["get"]["responses"]
    shapes = responses["200"]["content"]["text/event-stream"]["schema"]["oneOf"]
    schemas = {each["title"]: each["properties"]["data"]["contentSchema"] for each in shapes}
    run = apis.agent.items("/v1/runs")[-1]

    stream = apis.agent.get(f"/v1/runs/{run['id']}/events").text

    events = re.findall(r"event: (\w+)\ndata: (.*)", stream)
    assert {name for name, _ in events} == set(schemas) and '"tool":"issue_refund"' in stream
    for name, data in events:
        schema = schemas[name] | {"components": document["components"]}
        Draft202012Validator(schema).validate(json.loads(data))


def test_the_docs_page_loads_nothing_from_elsewhere(apis):
    for client in apis.clients.values():
        links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
        assert links and all(link.startswith("/docs/files/") for link in links)
        assert all(client.get(link).is_success for link in links)
