from balie_contracts.rag import Passage
from balie_kit.llm.port import ModelRequest, ToolSpec

SEARCH = ToolSpec(
    "search_knowledge",
    "Searches the shop's help pages.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)
SHIPPING = Passage(document_id="ship", title="Frete", text="O frete custa R$ 19,90.", score=1)
RETURNS = Passage(document_id="returns", title="Trocas", text="Devolva em até 7 dias.", score=1)


def ask(content="Qual o prazo para devolver?", *later, system="You help customers.", **options):
    return ModelRequest(system, [{"role": "user", "content": content}, *later], 1024, **options)


def answered(response, content, **extra):
    """The two turns that follow a response with tool calls."""
    results = [
        {"type": "tool_result", "tool_use_id": block["id"], "content": content, **extra}
        for block in response.content
        if block["type"] == "tool_use"
    ]
    return {"role": "assistant", "content": response.content}, {"role": "user", "content": results}
