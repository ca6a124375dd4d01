"""OTLP exports as Python values in the shape of OTLP/JSON: read from protobuf, and written as lines."""

import base64
import json
import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import orjson
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

Json = dict[str, Any]

# A longer export is split, which keeps its parts within the loader's limits for a record.
LINE_BYTES = 4 << 20
_LEVELS = ("resourceSpans", "scopeSpans", "spans")


def lines_of_protobuf(data: bytes) -> bytes:
    """Protobuf's own MessageToDict writes ids in base64, and takes several times as long."""
    # It gives bytes for text that is not UTF-8, as that of a prompt cut inside a character.
    dump = partial(orjson.dumps, default=lambda text: text.decode(errors="replace"))
    return b"".join(to_lines(_to_json(_export_type().FromString(data)), dump))


def has_spans(part: object, levels: tuple[str, ...] = _LEVELS) -> bool:
    """Raises ValueError for what is not shaped as an export."""
    if not levels or part is None:
        return not levels
    if not isinstance(part, dict):
        raise ValueError("an export, and each of its resourceSpans and scopeSpans, must be an object")
    if not isinstance(children := part.get(levels[0]) or [], list):
        raise ValueError(f"{levels[0]} must be an array")
    return any([has_spans(child, levels[1:]) for child in children])  # noqa: C419


def span_at(export: Json, place: int) -> Json:
    """`place` is a span_place of the staging models."""
    spans, index = _find(export, place)
    return span if isinstance(span := spans[index], dict) else {}


def drop_spans(export: Json, places: list[int]) -> None:
    """Also drops each resource and scope that is left with no spans, since its attributes are theirs."""
    for place in sorted(places, reverse=True):
        spans, index = _find(export, place)
        del spans[index]
    for resource in filter(None, resources := _resources(export)):
        _scopes(resource)[:] = [scope for scope in _scopes(resource) if scope and scope.get("spans")]
    resources[:] = [resource for resource in resources if resource and _scopes(resource)]


def to_bytes(export: Json) -> bytes:
    """For what was JSON, and so may hold half a surrogate pair, which stays an escape."""
    return json.dumps(export, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def to_lines(export: Json, dump: Callable[[Json], bytes] = to_bytes) -> Iterator[bytes]:
    """No line for an export with no spans."""
    if not has_spans(export):
        return
    if len(line := dump(export)) > LINE_BYTES and len(halves := _halves(export, _LEVELS)) > 1:
        for half in halves:
            yield from to_lines(half, dump)
    else:
        yield from (line, b"\n")


def _find(export: Json, place: int) -> tuple[list[Json | None], int]:
    resource, scope, span = place // 10**12, place // 10**7 % 10**5, place % 10**7
    return _scopes(_resources(export)[resource - 1])[scope - 1]["spans"], span - 1


def _resources(export: Json) -> list[Json]:
    """Also by Tempo's and Jaeger's names, as macros/traces/otlp.sql reads them."""
    wrapped = export.get("trace") or export.get("result") or {}
    return export.get("resourceSpans") or export.get("batches") or wrapped.get("resourceSpans") or []


def _scopes(resource: Json) -> list[Json]:
    return resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans") or []


def _halves(part: Json, levels: tuple[str, ...]) -> list[Json]:
    """Or the part itself, if it has only one span."""
    if not (levels and part) or not (children := part.get(levels[0])):
        return [part]
    if middle := len(children) // 2:
        return [part | {levels[0]: some} for some in (children[:middle], children[middle:])]
    return [part | {levels[0]: [half]} for half in _halves(children[0], levels[1:])]


@cache
def _export_type() -> Any:
    """Declared again as proto2, which does not refuse a whole export for one text that is not UTF-8."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2):
        file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        file.syntax = "proto2"
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(trace_pb2.TracesData.DESCRIPTOR.full_name))


def _to_json(message: Any) -> Json:
    found = {}
    for field, value in message.ListFields():
        name, convert = _spelling(field)
        found[name] = convert(value) if convert else value
    return found


def _attributes(pairs: Any) -> list[Json]:
    """Most of an export is attributes with text, so those take the short way."""
    return [
        {"key": pair.key, "value": {"stringValue": text} if (text := pair.value.string_value) else _to_json(pair.value)}
        for pair in pairs
    ]


@cache
def _spelling(field: FieldDescriptor) -> tuple[str, Callable[[Any], object] | None]:
    convert: Callable[[Any], object] | None = None
    if field.name == "attributes":
        convert = _attributes
    elif field.is_repeated:
        convert = (lambda parts: list(map(_to_json, parts))) if field.message_type else list
    elif field.message_type:
        convert = _to_json
    elif field.type == field.TYPE_BYTES:
        convert = bytes.hex if field.name.endswith("_id") else base64.b64encode
    elif field.type in (field.TYPE_INT64, field.TYPE_FIXED64):
        convert = str
    elif field.type == field.TYPE_DOUBLE:
        convert = lambda number: number if math.isfinite(number) else json.dumps(number)  # noqa: E731
    return field.json_name, convert
