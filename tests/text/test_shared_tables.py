"""Every reader of a name or a date draws on the same tables."""

from datetime import date
from importlib.resources import files

import pytest

from tidegraph.communities.reports.phrasing import plain_name
from tidegraph.documents.entities.aliases import name_key
from tidegraph.ownership import company_names
from tidegraph.text.legal_forms import LEGAL_FORMS
from tidegraph.text.names import short_name
from tidegraph.text.spellings import us_date
from tidegraph.text.timing import find_timing


@pytest.mark.parametrize("form", sorted(LEGAL_FORMS))
def test_a_legal_form_is_no_part_of_a_filers_name(form):
    name = f"ALDER {form.upper()}"
    assert (company_names.words(name), short_name(name), plain_name(name)) == (("ALDER",), ("alder",), "Alder")


def test_the_page_has_the_same_legal_forms():
    script = (files("tidegraph.web") / "page/charts/labels.js").read_text(encoding="utf-8")
    assert f'LEGAL_FORMS = "{"|".join(sorted(LEGAL_FORMS))}";' in script


def test_the_stored_keys_of_entities_keep_their_spelling():
    keys = [name_key(name, "organization") for name in ("Alder Corporation", "East India Company")]
    assert keys == ["alder corp", "east india company"]


@pytest.mark.parametrize(("digits", "year"), [("00", 2000), ("69", 2069), ("70", 1970), ("77", 1977), ("99", 1999)])
def test_files_and_questions_agree_on_a_two_digit_year(digits, year):
    timing, _ = find_timing(f"Who sold in Q3 {digits}?", date(2024, 3, 31))
    assert us_date(f"30-Sept-{digits}") == timing.last == date(year, 9, 30)
