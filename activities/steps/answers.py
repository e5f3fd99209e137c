"""Steps that every question shares."""

from tidegraph.activities.steps import Step
from tidegraph.schema.answers import Answer, AnswerOrder, Asked, Recalled

RECALL_ANSWER = Step("recall_answer", Asked, Recalled, lane="quick")
WRITE_ANSWER = Step("write_answer", AnswerOrder, Answer, lane="llm")
