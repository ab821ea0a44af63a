"""Shopify's own schema, from its npm package, and what it charges for a query."""

import gzip
import hashlib
import json
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import graphql

from tests.support.programs import require_program

_PACKAGE = "@shopify/dev-mcp@1.16.0"
_SHA256 = "4663c79229028e98f825a09d5f04ec6c3736331b740ce50260f9ffac10709474"
_CACHE = Path(__file__).parents[3] / ".tools"


@cache
def schema(version):
    kept = _CACHE / f"shopify-admin-{version}.json.gz"
    if not kept.exists():
        _fetch(version, kept)
    introspection = json.loads(gzip.decompress(kept.read_bytes()))
    return graphql.build_client_schema(introspection.get("data", introspection), assume_valid=True)


def _fetch(version, kept):
    kept.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
        command = [require_program("npm"), "pack", "--ignore-scripts", "--silent", _PACKAGE]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        [package] = Path(folder).glob("*.tgz")
        assert hashlib.sha256(package.read_bytes()).hexdigest() == _SHA256
        with tarfile.open(package) as archive:
            content = archive.extractfile(f"package/dist/data/admin_{version}.json.gz").read()
        draft = Path(folder) / kept.name
        draft.write_bytes(content)
        draft.replace(kept)


def cost(document, variables):
    """The most that it could return: a point an object, times `first`, and ten for a mutation."""
    parts = {part.name.value: part for part in document.definitions}
    [operation] = (part for part in parts.values() if hasattr(part, "operation"))

    def of(node):
        if isinstance(node, graphql.FragmentSpreadNode):
            return sum(map(of, parts[node.name.value].selection_set.selections))
        if not node.selection_set:
            return 0
        given = {each.name.value: each.value for each in node.arguments or ()}
        times = graphql.value_from_ast_untyped(given["first"], variables) if "first" in given else 1
        return 1 + times * sum(map(of, node.selection_set.selections))

    is_mutation = operation.operation == graphql.OperationType.MUTATION
    return 10 if is_mutation else sum(map(of, operation.selection_set.selections))
