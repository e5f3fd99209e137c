"""End a run with its cause, where Temporal would otherwise leave it open and try the code again for ever."""

import asyncio
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.exceptions import ApplicationError, FailureError
from temporalio.worker import (
    ExecuteWorkflowInput,
    Interceptor,
    WorkflowInboundInterceptor,
    WorkflowInterceptorClassInput,
)

from tidegraph.schema.errors import InvalidInput, TidegraphError
from tidegraph.schema.validation import describe


class EndWithCause(Interceptor):
    def workflow_interceptor_class(self, input: WorkflowInterceptorClassInput) -> type[WorkflowInboundInterceptor]:
        return _Inbound


class _Inbound(WorkflowInboundInterceptor):
    async def execute_workflow(self, input: ExecuteWorkflowInput) -> Any:
        try:
            if len(input.args) > 1:
                raise InvalidInput(f"The input must be one JSON object, not {len(input.args)} values")
            return await super().execute_workflow(input)
        except (TidegraphError, ValidationError, FailureError, asyncio.CancelledError) as error:
            if abandon := getattr(workflow.instance(), "abandon", None):
                await abandon()
            if isinstance(error, ValidationError):
                raise ApplicationError(describe(error), type=InvalidInput.code, non_retryable=True) from None
            if isinstance(error, TidegraphError):
                raise ApplicationError(str(error), type=error.code, non_retryable=True) from None
            raise
