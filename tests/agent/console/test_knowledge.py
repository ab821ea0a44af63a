from tests.support.programs import wait_until

PAGE = {"title": "Estacionamento", "text": "O estacionamento é gratuito para clientes."}


def test_staff_manage_the_documents_of_their_own_agents_and_no_others(open_desk):
    desk = open_desk(agent={"collection": "managed"}, model=False)
    desk.headers.update(desk.key_for("support"))
    own = "/v1/knowledge/managed"
    assert desk.items("/v1/knowledge") == []
    odd_ids = ["..", ".", "../settings", "a/../../b?c#d", "100%2F é"]
    for id in odd_ids:
        assert desk.json("PUT", f"{own}/document", params={"id": id}, json=PAGE)["id"] == id
    desk.json("POST", f"{own}/files", files={"file": ("horário.md", "# Horário\n\nAbrimos às 9h.")})
    wait_until(lambda: desk.items(f"{own}/jobs", status="completed"))
    for id in odd_ids:
        assert desk.delete(f"{own}/document", params={"id": id}).status_code == 204
    assert [each["id"] for each in desk.items(f"{own}/documents")] == ["horário.md"]
    assert "9h" in desk.items(f"{own}/chunks", id="horário.md")[0]["text"]
    assert desk.json("POST", f"{own}/search", json={"query": "Que horas abrem?"})["passages"]
    assert [each["gate"]["status"] for each in desk.items("/v1/knowledge")] == ["default"]

    assert desk.get(f"{own}/document?id=missing").status_code == 404
    assert desk.post(f"{own}/files", content=b"not a form").status_code == 422
    assert desk.get("/v1/knowledge/default/documents").status_code == 404
    assert desk.get(f"{own}/documents", headers=desk.key_for("service")).status_code == 403


def test_a_wrong_rag_key_is_reported_and_signs_nobody_out(open_desk):
    refused = open_desk(model=False, rag_key="wrong").get("/v1/knowledge")
    assert refused.status_code == 503
    assert "rag_key" in refused.json()["detail"]
