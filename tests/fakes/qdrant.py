"""A stand-in for a Qdrant server: its REST API in front of the client library's local mode.

It is as strict as Qdrant Cloud. It wants its key, validates bodies against the published schema,
and refuses a filter on a field with no index. A write that does not wait is not applied.
"""

import warnings

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from qdrant_client import QdrantClient, models

API_KEY = "qdrant-test-key"


class Refusal(Exception):
    pass


class FakeQdrant:
    def __init__(self):
        self.down = False
        self.wipe()
        self._app = FastAPI()
        methods = ["GET", "PUT", "POST"]
        self._app.add_api_route("/collections/{path:path}", self._handle, methods=methods)

    async def __call__(self, scope, receive, send):
        await self._app(scope, receive, send)

    def wipe(self):
        """As a server that came back without its volume."""
        self.storage = QdrantClient(":memory:")
        self._indexed = {}

    async def _handle(self, path: str, request: Request):
        name, _, action = path.partition("/")
        try:
            if self.down:
                raise Refusal(503, "Service unavailable")
            if request.headers.get("api-key") != API_KEY:
                raise Refusal(401, "Must provide an API key")
            waits = request.query_params.get("wait", "").lower() == "true"
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                result = self._run(name, f"{request.method} {action}", await request.body(), waits)
        except (ValidationError, ValueError) as error:
            return JSONResponse({"status": {"error": str(error)}, "time": 0}, 400)
        except Refusal as refusal:
            return JSONResponse({"status": {"error": refusal.args[1]}, "time": 0}, refusal.args[0])
        return {"result": result, "status": "ok", "time": 0}

    def _run(self, name, action, body, waits):
        storage, exists = self.storage, name in self._indexed
        if action == "GET exists":
            return {"exists": exists}
        if action == "PUT ":
            if exists:
                raise Refusal(409, f"Collection `{name}` already exists!")
            new = models.CreateCollection.model_validate_json(body)
            self._indexed[name] = set()
            return storage.create_collection(name, new.vectors, new.sparse_vectors)
        if not exists:
            raise Refusal(404, f"Collection `{name}` doesn't exist!")
        match action:
            case "POST points":
                return storage.retrieve(name, models.PointRequest.model_validate_json(body).ids)
            case "POST points/count":
                allowed = models.CountRequest.model_validate_json(body).filter
                return storage.count(name, self._checked(name, allowed))
            case "POST points/query/batch":
                searches = models.QueryRequestBatch.model_validate_json(body).searches
                for search in searches:
                    self._checked(name, search.filter)
                return storage.query_batch_points(name, searches)
        if not waits:
            return {"operation_id": 0, "status": "acknowledged"}
        match action:
            case "PUT index":
                self._indexed[name].add(
                    models.CreateFieldIndex.model_validate_json(body).field_name
                )
            case "PUT points":
                storage.upsert(name, models.PointsList.model_validate_json(body).points)
            case "POST points/delete" if b'"filter"' in body:
                selector = models.FilterSelector.model_validate_json(body)
                storage.delete(name, self._checked(name, selector.filter))
            case "POST points/delete":
                ids = models.PointIdsList.model_validate_json(body).points
                storage.delete(name, ids)
            case _:
                raise Refusal(405, f"The stand-in does not know {action}")
        return {"operation_id": 0, "status": "completed"}

    def _checked(self, name, allowed):
        for condition in allowed.must if allowed else ():
            if condition.key not in self._indexed[name]:
                raise Refusal(400, f'Index required but not found for "{condition.key}"')
        return allowed
