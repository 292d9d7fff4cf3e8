"""The OpenAPI document, made from the operations' own types."""

import re
from typing import Any, get_type_hints

import msgspec

from docbeam.retrieval.web.api import OPERATIONS, Download, Operation, Picture, Received
from docbeam.retrieval.web.messages import Failure

_VERSION = "1"  # of the API, not of the release
_BINARY = {Picture: "image/*", Download: "*/*"}
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "id": {"type": "string"},
        "metadata": {
            "type": "string",
            "description": "A JSON object, which replaces the document's own metadata.",
        },
    },
}


def document() -> dict[str, Any]:
    hinted = [hint for operation in OPERATIONS for hint in get_type_hints(operation.function).values()]
    kinds = [kind for kind in dict.fromkeys([Failure, *hinted]) if issubclass(kind, msgspec.Struct)]
    _, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    paths: dict[str, dict[str, Any]] = {}
    for operation in OPERATIONS:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _describe(operation, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "docbeam", "version": _VERSION},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }


def _describe(operation: Operation, schemas: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(operation.function)
    request, reply = hints.get("request"), hints["return"]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    described: dict[str, Any] = {
        "operationId": f"{operation.method.lower()}_{operation.function.__name__}",
        "summary": operation.function.__doc__,
        "parameters": parameters,
        "responses": {
            str(operation.status): {
                "description": "Done." if operation.status == 200 else "Queued.",
                "content": {_BINARY[reply]: {}} if reply in _BINARY else _json(reply),
            },
            "default": {"description": "Refused, or failed.", "content": _json(Failure)},
        },
    }
    if request is Received:
        described["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
    elif request and operation.method == "GET":
        fields = schemas[request.__name__]
        parameters += [
            {"name": name, "in": "query", "required": name in fields["required"], "schema": schema}
            for name, schema in fields["properties"].items()
        ]
    elif request:
        described["requestBody"] = {
            "required": bool(schemas[request.__name__]["required"]),
            "content": _json(request),
        }
    return described


def _json(kind: type) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{kind.__name__}"}}}
