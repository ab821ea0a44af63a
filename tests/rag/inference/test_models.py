import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants, snapshot_download

from balie_kit.errors import Misconfigured, Unavailable
from balie_rag.inference.models import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_models
from balie_rag.inference.store import default_cache, prepare

# What the original models gave on PyTorch; the file names the versions.
REFERENCE = json.loads(Path(__file__).with_name("reference_outputs.json").read_bytes())
BERT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
BERT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture
def folder(tmp_path):
    """A model folder that a test may change."""
    source = snapshot_download(BERT_EMBEDDER, allow_patterns=["*.json", "model.safetensors"])
    return shutil.copytree(source, tmp_path / "own-model")


@pytest.fixture
def no_hub(monkeypatch, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        yield


@pytest.mark.parametrize(
    ("embedder", "reranker"), [(DEFAULT_EMBEDDER, DEFAULT_RERANKER), (BERT_EMBEDDER, BERT_RERANKER)]
)
async def test_outputs_match_the_original_models(embedder, reranker):
    models = load_models(embedder, reranker)
    vectors = await models.embed(REFERENCE["texts"])
    logits = [(await models.rerank(query, [text]))[0] for query, text in REFERENCE["pairs"]]
    models.close()

    assert (vectors * REFERENCE["vectors"][embedder]).sum(axis=1).min() > 0.997
    assert logits == pytest.approx(REFERENCE["logits"][reranker], abs=0.4)
    assert models.embedder.tokenizer is models.reranker.tokenizer


async def test_a_folder_gives_the_same_model_until_its_prompts_change(folder, tmp_path):
    plain = load_models(BERT_EMBEDDER, BERT_RERANKER)
    manifest = prepare(str(folder), "embedder", tmp_path / "cache") / "manifest.json"
    assert json.loads(manifest.read_bytes())["fingerprint"] == plain.embedder.fingerprint

    prompts = {"prompts": {"query": "query: ", "document": "passage: "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    prompted = load_models(str(folder), BERT_RERANKER, cache=tmp_path / "cache")

    assert prompted.embedder.fingerprint != plain.embedder.fingerprint
    expected = await plain.embed(["query: refund", "passage: refund"])
    assert np.allclose(await prompted.embed(["refund"]), expected[0])
    assert np.allclose(await prompted.embed_passages(["refund"]), expected[1])
    assert (await plain.embed([])).shape == (0, 384)
    plain.close()
    prompted.close()


@pytest.mark.parametrize(
    ("file", "content", "role", "cause"),
    [
        ("config.json", '{"model_type": "mpnet"}', "embedder", "model_type is 'mpnet'"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "embedder", "pools by max"),
        ("model.safetensors", "cut short", "embedder", "header"),
        ("tokenizer.json", None, "embedder", "lacks tokenizer.json"),
        ("modules.json", None, "reranker", "not a cross-encoder"),
    ],
)
def test_an_unusable_model_is_refused_with_the_cause(folder, tmp_path, file, content, role, cause):
    if content:
        (folder / file).write_text(content)
    else:
        (folder / file).unlink()
    with pytest.raises(Misconfigured, match=cause):
        prepare(str(folder), role, tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_onnx_runtime_keeps_no_record_of_its_use(tmp_path):
    models = default_cache()
    script = f"from balie_rag.inference.models import *; load_models({BERT_EMBEDDER!r}, "
    script += f"{BERT_RERANKER!r}, cache=Path({str(models)!r})).close()"
    prepare(BERT_EMBEDDER, "embedder", models), prepare(BERT_RERANKER, "reranker", models)
    # It also holds back when it sees the variables of a CI service.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(Misconfigured, match="neither a folder nor a hub name"):
        prepare(str(tmp_path / "missing"), "embedder", tmp_path)


def test_an_unreachable_hub_is_one_line(no_hub, tmp_path):
    with pytest.raises(Unavailable, match=f"Cannot download {BERT_EMBEDDER}") as raised:
        prepare(BERT_EMBEDDER, "embedder", tmp_path / "cache")
    assert "\n" not in str(raised.value)


def test_a_converted_model_needs_no_hub(request):
    first = load_models(BERT_EMBEDDER, BERT_RERANKER)
    request.getfixturevalue("no_hub")
    again = load_models(BERT_EMBEDDER, BERT_RERANKER)
    assert again.reranker.fingerprint == first.reranker.fingerprint
    first.close()
    again.close()
