"""What programs import, and what crosses Temporal with an error."""

from importlib import import_module

import pytest

from tidegraph.schema.errors import Ambiguous, Details, Meaning, error_for
from tidegraph.schema.screens import Screen


@pytest.mark.parametrize(
    ("module", "names"),
    [("schema.query_data", "FilingRows"), ("client", "Client Run RunState Progress Result Notice Cancelled")],
)
def test_the_types_of_the_first_release_are_where_it_had_them(module, names):
    assert set(names.split()) <= set(vars(import_module(f"tidegraph.{module}")))


def test_an_error_is_rebuilt_with_its_details_or_with_none():
    details = Details(asked="Alder", candidates=[Meaning(label="Alder Inc", node="issuer:1")])
    assert error_for("ambiguous", "Which?", Ambiguous("Which?", details=details).carried()).details == details
    for carried in ([], ["another program's"]):
        assert error_for("ambiguous", "Which?", carried).details == Details()


def test_a_condition_with_no_amount_is_written_without_a_warning():
    assert '"value":0.0' in Screen.model_validate({"where": ["new"]}).model_dump_json(warnings="error")
