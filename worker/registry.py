"""Find the workflows and the steps' implementations."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from tidegraph.activities.context import Implementation


def workflows() -> list[type]:
    found = _members("tidegraph.workflows")
    return list(
        {item: None for item in found if isinstance(item, type) and "__temporal_workflow_definition" in vars(item)}
    )


def implementations() -> list[Implementation[Any, Any]]:
    found = _members("tidegraph.activities.algorithms", "tidegraph.activities.llm")
    return list(dict.fromkeys(item for item in found if isinstance(item, Implementation)))


def sandbox() -> SandboxedWorkflowRunner:
    """Models and declarations hold no state, so the sandbox need not build them again for every run."""
    return SandboxedWorkflowRunner(
        SandboxRestrictions.default.with_passthrough_modules(
            "tidegraph.schema", "tidegraph.activities.steps", "pydantic_core", "annotated_types"
        )
    )


def _members(*packages: str) -> Iterator[object]:
    for package in packages:
        for module in pkgutil.iter_modules(import_module(package).__path__, package + "."):
            yield from vars(import_module(module.name)).values()
