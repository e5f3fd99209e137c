"""Replies to the prompts that read a question. The stand-in cannot plan one, and restates one by rule."""

import json

from scripts.stand_in.replies import Asked, replies_to
from tidegraph.questions.going_on.by_model import RESTATE, Restated
from tidegraph.questions.going_on.by_rule import restate
from tidegraph.questions.going_on.restated import Turn, Unclear
from tidegraph.questions.modelling import PLAN


@replies_to(PLAN)
def plan(asked: Asked) -> str:
    return json.dumps({"cannot": f"The stand-in does not understand “{asked.sections['question'][:80]}”"})


@replies_to(RESTATE)
def restated(asked: Asked) -> Restated:
    last = Turn(**json.loads(asked.sections["conversation"].splitlines()[-1]))
    try:
        return Restated(question=restate(asked.sections["question"], last), choices=[])
    except Unclear as unclear:
        return Restated(question="", choices=unclear.choices)
