"""Tell which prompt a request is, and find the function that answers it."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from tidegraph.llm.prompts import Prompt

_SECTION = re.compile(r"^<(\w+)>\n(.*?)\n</\1>$", re.DOTALL | re.MULTILINE)
_EVIDENCE = re.compile(r"^(\w+) \((\d+)\) \| (.*?) ?\| ?(.*)$", re.MULTILINE)


class Line(NamedTuple):
    type: str
    number: int
    title: str
    text: str


@dataclass(frozen=True)
class Asked:
    system: str
    user: str

    @property
    def sections(self) -> dict[str, str]:
        return {name: html.unescape(text) for name, text in _SECTION.findall(self.user)}

    def evidence(self, section: str) -> list[Line]:
        """Read the lines that `Numbering.show` wrote."""
        found = _EVIDENCE.findall(self.sections.get(section, ""))
        return [Line(kind, int(number), title, text) for kind, number, title, text in found]


@dataclass(frozen=True)
class Replier:
    prompt: Prompt[Any]
    function: Callable[[Asked], BaseModel | str]

    def __call__(self, asked: Asked) -> BaseModel | str:
        return self.function(asked)

    def fits(self, asked: Asked) -> bool:
        return asked.system.startswith(self.prompt.instructions.partition("\n")[0].partition("$")[0])


def replies_to(prompt: Prompt[Any]) -> Callable[[Callable[[Asked], BaseModel | str]], Replier]:
    return lambda function: Replier(prompt, function)


def find_repliers() -> list[Replier]:
    modules = (
        import_module(f"{__package__}.{path.stem}") for path in sorted(Path(__file__).parent.glob("replies_*.py"))
    )
    return [value for module in modules for value in vars(module).values() if isinstance(value, Replier)]
