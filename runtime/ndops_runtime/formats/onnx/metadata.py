"""A model's metadata, such as its doc string. A graph keeps it as text, which any file can hold."""

from __future__ import annotations

import base64

from .messages import proto

_OF_MODEL = ("producer_name", "producer_version", "domain", "model_version")
_NOTES = ("doc_string", "metadata_props")
_Message = proto.ModelProto | proto.GraphProto | proto.ValueInfoProto


def _copy(source: _Message, target: _Message, *fields: str) -> None:
    """Copy those of `fields` that are set, and the doc string and the metadata properties."""
    given = {field.name: value for field, value in source.ListFields()}
    target.MergeFromString(
        type(source)(
            **{name: given[name] for name in (*fields, *_NOTES) if given.get(name)}
        ).SerializeToString()
    )


def metadata_of(model: proto.ModelProto) -> str:
    """The metadata, as a model without nodes and weights, encoded in base 64."""
    kept = proto.ModelProto()
    _copy(model, kept, *_OF_MODEL)
    _copy(model.graph, kept.graph, "name")
    for value in (*model.graph.input, *model.graph.output):
        if value.doc_string or value.metadata_props:
            _copy(value, kept.graph.value_info.add(), "name")
    return base64.b64encode(kept.SerializeToString()).decode()


def restore(metadata: str, model: proto.ModelProto) -> None:
    kept = proto.ModelProto.FromString(base64.b64decode(metadata))
    if kept.producer_name:
        model.ClearField("producer_version")  # it holds the version of ndops
    _copy(kept, model, *_OF_MODEL)
    _copy(kept.graph, model.graph, "name")
    noted = {value.name: value for value in kept.graph.value_info}
    for value in (*model.graph.input, *model.graph.output):
        if value.name in noted:
            _copy(noted[value.name], value)
