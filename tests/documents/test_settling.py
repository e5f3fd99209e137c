"""Which names a whole document keeps by rule, and which of them are one entity."""

from collections import defaultdict

import pytest

from tidegraph.documents.content import FILING_MARK
from tidegraph.documents.entities.aliases import resolve
from tidegraph.documents.entities.rule_extraction import extract_by_rule
from tidegraph.documents.entities.settling import settle
from tidegraph.store.documents.document_rows import Candidate, ExtractedDocument, ExtractedPassage, NameUsage

RAIN = "It rained all day."


def entities(subject="", **files):
    """Return the names of each entity, given the passages of each file."""
    named = []
    for name, texts in files.items():
        found = [extract_by_rule(text, subject).mentions for text in texts]
        passages = [
            ExtractedPassage(n, text, [Candidate(*(getattr(it, f) for f in Candidate._fields)) for it in found[n]])
            for n, text in enumerate(texts)
        ]
        for n, kept in settle(ExtractedDocument(f"/{name}.txt", f"/{name}.txt", subject, passages)).items():
            for key, stands_for, series in kept:
                it = next(it for it in found[n] if it.name_key == key)
                aliases = it.aliases + [it.name] * bool(stands_for)
                named.append((it.name, NameUsage(stands_for or key, it.type, "rules", aliases, 1, series)))
    identities, groups = resolve(usage for _, usage in named), defaultdict(set)
    for name, usage in named:
        groups[identities[usage.variant]].add(name)
    return sorted(sorted(group) for group in groups.values())


@pytest.mark.parametrize(
    "text",
    [
        '"Pshaw!" said Orlick. "Zounds," said Orlick.',
        "There was Fried and Stewed for Orlick, who liked his eggs fried.",
        "Intl | Unaudited | YTD As Restated\n\nIt was signed by Orlick.",
        "It is in Part II and in Annex B, which Orlick wrote.",
        "The old Danish ships were sold by Orlick.",
        "It gave restricted stock units (RSU) to Orlick.",
    ],
)
def test_a_capital_with_another_cause_makes_no_entity(text):
    assert entities(a=[text, RAIN]) == [["Orlick"]]


def test_a_filing_keeps_its_names_and_not_its_terms():
    passages = [
        "“Plan Year” means a year. In each Plan Year we pay Zyntra Labs, as Acme did.",
        "The Food and Drug Administration (“FDA”) wrote. We told the FDA of our Adjusted EBIT.",
    ]
    assert entities("ACME CORP" + FILING_MARK, a=passages) == [
        ["ACME CORP"],
        ["FDA", "Food and Drug Administration"],
        ["Zyntra Labs"],
    ]


def test_short_forms_join_the_one_person_whom_the_document_can_mean():
    passages = ["It was Abel Magwitch who came.", "Then Magwitch said no.", '"Go," said Abel. It was Old Magwitch.']
    assert entities(a=passages) == [["Abel", "Abel Magwitch", "Magwitch", "Old Magwitch"]]


def test_an_epithet_joins_a_name_only_if_it_is_the_only_one():
    said = "Then Snorro said no to Snorro the Dwarf."
    assert entities(a=[said, RAIN]) == [["Snorro", "Snorro the Dwarf"]]
    assert len(entities(a=[said, "It was Snorro the Tall who left."])) == 3


def test_a_family_stays_apart_even_where_a_passage_names_only_one_of_them():
    passages = ["Then Joe Gargery said so, and Gargery said no.", "Then Tom Gargery said yes to Mrs. Gargery."]
    assert entities(a=passages) == [["Gargery"], ["Joe Gargery"], ["Mrs. Gargery"], ["Tom Gargery"]]
    passages = ["Then Mr. Bennet said so to Mrs. Bennet.", "Then Jane Bennet said no."]
    assert entities(a=passages) == [["Jane Bennet"], ["Mr. Bennet"], ["Mrs. Bennet"]]


@pytest.mark.parametrize("titled", ["Mr. Bennet", "Dr. Bennet", "Mr. Quorvane"])
def test_a_titled_surname_is_not_the_only_other_bearer_of_it(titled):
    jane = f"Jane {titled.split()[1]}"
    passages, apart = [f"Then {jane} said so.", f"Then {titled} said no."], sorted([[jane], [titled]])
    assert entities(a=passages) == entities(a=[" ".join(passages)]) == apart
    assert entities(part1=passages[:1], part2=passages[1:]) == apart
    assert entities(part1=passages, part2=passages[1:]) == apart


def test_a_titled_surname_joins_the_full_name_that_the_text_ties_it_to():
    assert entities(a=["Then Mr. Tom Bennet said so.", "Then Mr. Bennet said no."]) == [
        ["Mr. Bennet", "Mr. Tom Bennet"]
    ]
    introduced = ["We hired David L. Calhoun in May. Mr. Calhoun said yes.", RAIN]
    assert ["David L. Calhoun", "Mr. Calhoun"] in entities("ACME CORP" + FILING_MARK, a=introduced)


def test_the_king_and_jack_of_one_story_are_not_those_of_another():
    story = ['"Go," said the King to Jack. "No," said Jack to the King.', "So the King let Jack stay."]
    assert entities(goose=story, beans=story) == [["Jack"], ["Jack"], ["King"], ["King"]]
    assert entities(chapter1=story, chapter2=story) == [["Jack"], ["King"], ["King"]]


def test_a_common_surname_joins_a_full_name_only_within_its_series():
    full, short = ["Then Ada Jones said so."], ["Then Jones said no."]
    assert entities(minutes=full, letter=short) == [["Ada Jones"], ["Jones"]]
    assert entities(part1=full, part2=short) == [["Ada Jones", "Jones"]]
