"""Every route of both APIs: with no key, with each weaker role, and from another account."""

from fastapi.routing import iter_route_contexts

from balie_agent.app import create_app as create_agent
from balie_rag.app import create_app as create_rag
from balie_rag.settings import Settings as RagSettings
from tests.support.apis import MARKS

ROLES = ("admin", "support", "service")
# What a request with no key gets, where that is not 401. Nothing else may be open.
WITHOUT_A_KEY = {
    **dict.fromkeys(["get_health", "get_readiness", "get_metrics"], 200),
    **dict.fromkeys(["receive_whatsapp_webhook", "receive_account_whatsapp_webhook"], 403),
    **dict.fromkeys(["receive_chatwoot_event", "receive_account_chatwoot_event"], 403),
    **dict.fromkeys(["verify_whatsapp_webhook", "verify_account_whatsapp_webhook"], 403),
}
# Files that are the same for everyone.
UNDOCUMENTED = {
    *("/", "/console", "/console/", "/console/{name:path}"),
    *("/openapi.json", "/docs", "/docs/files", "/docs/oauth2-redirect"),
}
BY_ID_IN_THE_BODY = ("start_run", "find_person", "export_person", "erase_person")
# Each of these takes away what an earlier operation needs.
LAST = ("resolve_conversation", "erase_person", "delete_collection")


def in_order(operations):
    guarded = [each for each in operations if each.roles]
    return sorted(
        guarded, key=lambda it: (it.id in LAST, it.method == "DELETE", it.method != "GET")
    )


def test_no_route_hides_from_the_documents(apis, tmp_path):
    apps = {
        "agent": create_agent(apis.agent.settings),
        "rag": create_rag(RagSettings(data_dir=tmp_path)),
    }
    served = {
        (service, method, route.path_format)
        for service, app in apps.items()
        for route in iter_route_contexts(app.routes)
        if route.path not in UNDOCUMENTED
        for method in route.methods
    }
    assert served == {(each.service, each.method, each.path) for each in apis.operations}


def test_with_no_key_or_a_wrong_one(apis):
    for authorization in ("", "Bearer balie_wrong"):
        headers = {"Authorization": authorization}
        got = {each.name: apis.call(each, headers).status_code for each in apis.operations}
        assert got == {each.name: WITHOUT_A_KEY.get(each.id, 401) for each in apis.operations}


def test_with_each_weaker_role(apis):
    for role in ROLES:
        keys = {service: client.key_for(role) for service, client in apis.clients.items()}
        closed = [each for each in apis.operations if each.roles and role not in each.roles]
        got = {each.name: apis.call(each, keys[each.service]).status_code for each in closed}
        assert got == dict.fromkeys(got, 403)
        assert bool(closed) == (role != "admin")


def test_with_the_real_ids_of_another_account(apis):
    operations = in_order(apis.operations)
    keys = {service: client.key_for("admin", "other") for service, client in apis.clients.items()}
    apis.rag.shelf("default").put("theirs", "Wij zijn open.", headers=keys["rag"])

    def owners_view():
        return {each.name: apis.call(each).text for each in operations if each.method == "GET"}

    before = owners_view()
    assert all(mark in str(before) for mark in MARKS)
    # Deleting comes before storing, so that no id can be the stranger's own by then.
    for each in sorted(operations, key=lambda it: it.id == "put_document"):
        response = apis.call(each, keys[each.service])
        assert response.status_code < 500, each.name
        assert not [mark for mark in MARKS if mark in response.text], each.name
        if "id}" in each.path or each.id in BY_ID_IN_THE_BODY:
            assert response.status_code == (200 if each.id == "put_document" else 404), each.name
    assert owners_view() == before

    # The same requests do reach something when the owner makes them.
    answers = {each.name: apis.call(each) for each in operations}
    unreached = {
        n: r.text for n, r in answers.items() if not (r.is_success or r.status_code == 409)
    }
    assert unreached == {}
