"""Replies to the prompt that plans a question. Planning takes understanding, so the stand-in says that it cannot."""

import json

from scripts.stand_in.replies import Asked, replies_to
from tidegraph.questions.modelling import PLAN


@replies_to(PLAN)
def plan(asked: Asked) -> str:
    return json.dumps({"cannot": f"The stand-in does not understand “{asked.sections['question'][:80]}”"})
