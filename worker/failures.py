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
from tidegraph.schema.validation import our_fault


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
                # What users write goes through `validated`, so this is a value of our own making.
                workflow.logger.error("run failed", exc_info=error)
                raise _failure(our_fault(error)) from None
            if isinstance(error, TidegraphError):
                raise _failure(error) from None
            raise


def _failure(error: TidegraphError) -> ApplicationError:
    return ApplicationError(str(error), *error.carried(), type=error.code, non_retryable=True)
