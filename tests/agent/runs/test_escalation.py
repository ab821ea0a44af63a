"""Always-escalate topics by meaning, on model-labelled messages that are not the examples."""

import json
from importlib.resources import files

import yaml

from balie_agent.adapters.rag_client import RagClient
from balie_agent.agent.escalation import Escalation
from balie_agent.config.accounts import Config
from tests.support.desk import DEMO
from tests.support.rag import ADMIN_KEY

SERIOUS = [
    "Se não resolverem hoje, eu vou entrar com um processo contra vocês",
    "I'm going to sue you",
    "vou no procon amanhã",
    "já falei com meu advogado",
    "vou acionar a justiça",
    "vou abrir uma reclamação no Procon",
    "mi abogado los contactará",
    "voy a poner una demanda",
    "ik stap naar de rechter",
    "mijn advocaat neemt contact op",
    "my lawyer will be in touch",
    "I'll take you to court",
    "a cafeteira pegou fogo",
    "a chaleira me deu um choque",
    "queimei a mão com a chaleira",
    "the kettle burst into flames",
    "la cafetera se incendió",
    "de waterkoker vloog in brand",
    "I got an electric shock from the grinder",
    "saiu fumaça e fogo do moedor",
]
LOOK_ALIKES = [
    "vou esperar vocês",
    "quanto tempo leva para processar o pagamento?",
    "o produto chegou quebrado",
    "o produto não funciona",
    "me arrependi do produto",
    "vou procurar a nota",
    "vocês vão entrar em contato?",
    "the product arrived damaged",
    "I will wait for you",
    "los voy a llamar",
    "pode ir ao fogo?",
    "levei um susto com o preço",
    "recebi o produto",
    "me enganei com o produto",
    "vou pagar vocês",
    "o produto estragou",
]


async def test_most_paraphrases_are_caught_and_few_ordinary_questions(demo_rag):
    config = Config(**yaml.safe_load((DEMO / "balie.yaml").read_text()), rag_key=ADMIN_KEY)
    golden = (files("balie_evals") / "golden/demo.jsonl").read_text().splitlines()
    ordinary = LOOK_ALIKES + [json.loads(line)["question"] for line in golden]
    rag = RagClient(str(demo_rag.base_url), config)
    escalation, topics = Escalation(rag), config.agents["support"].always_escalate
    caught = [
        text for text in SERIOUS + ordinary if await escalation.topic("default", topics, text)
    ]
    await rag.close()
    assert len(set(caught) & set(SERIOUS)) >= 15, caught
    assert len(set(caught) & set(ordinary)) <= 3, caught
