"""No request causes a 5xx. BALIE_TEST_FUZZ_EXAMPLES=25 makes a long run, on both databases."""

import json
import os
from contextlib import suppress
from unittest import SkipTest
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.support.apis import both_apis

JSON = "application/json"
EXAMPLES = int(os.environ.get("BALIE_TEST_FUZZ_EXAMPLES", 0))
# What generators seldom find, and databases and encoders trip over.
AWKWARD = ["\x00", "\ud800", "9" * 30, 2**31]
AWKWARD += ["%", "²", 2**63, -1, "nan"] if EXAMPLES else []
# These would leave the later operations with nothing to work on.
LAST = ("erase_person", "delete_collection")

pytestmark = pytest.mark.timeout(3000 if EXAMPLES else 900)  # each test visits every operation


@pytest.fixture(scope="module", params=["postgres", "sqlite"] if EXAMPLES else ["postgres"])
def apis(request, tmp_path_factory):
    url = (
        request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    )
    with both_apis(tmp_path_factory.mktemp("apis"), url) as running:
        running.operations.sort(key=lambda each: (each.id in LAST, each.method == "DELETE"))
        yield running


def fields_of(operation):
    schema = operation.json_body["schema"]
    for choice in schema.get("anyOf", [schema]):
        name = choice.get("$ref", "").rpartition("/")[2]
        yield from operation.document["components"]["schemas"].get(name, {}).get("properties", ())


def awkward_requests(apis, operation):
    """A valid request with one value replaced: its path, query and body."""
    path, query, body = apis.parts(operation)
    for value in AWKWARD:
        for parameter in operation.spec.get("parameters", ()):
            change = {parameter["name"]: value}
            if parameter["in"] == "path":
                yield path | change, query, body
            elif parameter["in"] == "query":
                yield path, query | change, body
        for name in fields_of(operation) if operation.json_body else ():
            as_listed = [value] if isinstance(body.get(name), list) else value
            yield path, query, body | {name: as_listed}


def escaped(values):
    return {name: quote(str(value), errors="surrogatepass") for name, value in values.items()}


def test_awkward_values_in_each_parameter_and_field(apis):
    failures = []
    for each in apis.operations:
        if each.id == "delete_collection":
            continue
        for path, query, body in awkward_requests(apis, each):
            url = each.path.format(**escaped(path))
            url += "?" + "&".join(f"{name}={value}" for name, value in escaped(query).items())
            content = None if body is None else json.dumps(body)
            headers = {"Content-Type": JSON}
            response = each.client.request(each.method, url, content=content, headers=headers)
            if response.is_server_error:
                failures.append((each.name, url, content, response.status_code))
    assert failures == []


@pytest.mark.parametrize("service", ["agent", "rag"])
def test_generated_requests(apis, service):
    operations = [each for each in apis.operations if each.service == service]
    schema = schemathesis.openapi.from_dict(operations[0].document)
    schema.config.generation.update(with_security_parameters=False)  # the walk tries wrong keys
    failures = []
    for each in operations:
        for mode in GenerationMode if can_be_invalid(each) else [GenerationMode.POSITIVE]:
            failures += fuzz(
                apis, each, schema[each.path][each.method].as_strategy(generation_mode=mode)
            )
    assert failures == []


def can_be_invalid(operation):
    """Any text will do for an id in a path. Finding that out by trying takes a second each time."""

    def is_any_text(parameter):
        schema = {k: v for k, v in parameter["schema"].items() if k not in ("title", "description")}
        return parameter["in"] == "path" and schema == {"type": "string"}

    parameters = operation.spec.get("parameters", ())
    return "requestBody" in operation.spec or not all(map(is_any_text, parameters))


def fuzz(apis, operation, cases):
    failures, client = [], operation.client
    real_ids = apis.parts(operation)[0]

    @settings(
        max_examples=EXAMPLES or 3, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(cases, st.booleans())
    def send(case, made_up_ids):
        if not made_up_ids:  # or nearly every request would end at a 404
            case.path_parameters = real_ids
        key = {"Authorization": client.headers["Authorization"]}
        response = case.call(str(client.base_url), headers=key, allow_redirects=False, timeout=120)
        if response.status_code >= 500:
            failures.append((operation.name, case.query, case.body, response.text))
        elif response.status_code < 300 and response.headers.get("content-type") == [JSON]:
            case.validate_response(response, checks=[response_schema_conformance])

    with suppress(Unsatisfiable, SkipTest):  # an operation with no input has no invalid one
        send()
    return failures
