"""How inputs and results cross Temporal: as JSON, by pydantic."""

from typing import Any

from pydantic import ValidationError
from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import PydanticJSONPlainPayloadConverter, PydanticPayloadConverter
from temporalio.converter import CompositePayloadConverter, DataConverter

from tidegraph.schema.input_size import pruned


class _Json(PydanticJSONPlainPayloadConverter):
    def from_payload(self, payload: Payload, type_hint: type | None = None) -> Any:
        """An input that cannot be parsed would leave its run open for ever. Pruned, it is refused by its field."""
        try:
            return super().from_payload(payload, type_hint)
        except ValidationError as error:
            if "recursion limit exceeded" not in error.errors()[0]["msg"]:
                raise
            return super().from_payload(Payload(data=pruned(payload.data)), type_hint)


class _Payloads(CompositePayloadConverter):
    def __init__(self) -> None:
        usual = PydanticPayloadConverter().converters.values()
        super().__init__(*(_Json() if isinstance(one, PydanticJSONPlainPayloadConverter) else one for one in usual))


DATA_CONVERTER = DataConverter(payload_converter_class=_Payloads)
