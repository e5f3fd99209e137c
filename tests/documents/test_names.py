from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegraph.documents.content import FILING_MARK
from tidegraph.documents.entities.aliases import name_key, resolve, variants
from tidegraph.documents.entities.model_extraction import Assertion, Entity, Found, Relationship, to_extraction
from tidegraph.documents.entities.rule_extraction import extract_by_rule
from tidegraph.documents.entities.spotting import spot_names
from tidegraph.store.documents.document_rows import NameUsage


def usage(name, kind="person", aliases=()):
    return NameUsage(name_key(name, kind), kind, "model", list(aliases), 1)


def groups(usages):
    found = defaultdict(set)
    for (key, *_), identity in resolve(usages).items():
        found[identity.key].add(key)
    return found


def test_scrooge_is_ebenezer_scrooge_and_the_cratchits_stay_apart():
    names = ["SCROOGE", "Mr. Scrooge", "Ebenezer Scrooge", "Older Scrooge", "Scrooge's nephew"]
    names += ["Bob Cratchit", "Peter Cratchit", "Mrs. Cratchit", "Cratchit", "Fezziwig", "Mrs. Fezziwig"]
    assert {key: group for key, group in groups(map(usage, names)).items() if len(group) > 1} == {
        "ebenezer scrooge|person": {"scrooge", "ebenezer scrooge"}
    }


def test_an_alias_joins_one_claimant_and_never_bridges_two():
    assert len(groups([usage("Tiny Tim", aliases=["Tim Cratchit"]), usage("Tim Cratchit")])) == 1
    shared_alias = [usage(name, aliases=["Cratchit"]) for name in ("Bob Cratchit", "Peter Cratchit")]
    assert len(groups([*shared_alias, usage("Cratchit")])) == 3


def test_type_and_legal_form_tell_entities_apart():
    assert len(groups([usage("Washington", "place"), usage("George Washington"), usage("Washington")])) == 2
    assert len(groups([usage("Apple", "organization"), usage("Apple, Inc.", "organization")])) == 1
    assert len(groups([usage("Acme LLC", "organization"), usage("Acme Inc.", "organization")])) == 2


NAMES = st.sampled_from(["Bob", "Cratchit", "Bob Cratchit", "Bob T. Cratchit", "Tim Cratchit", "Acme", "Acme Inc"])


USAGES = st.lists(st.builds(usage, NAMES, st.sampled_from(["person", "place", "unknown"]), st.lists(NAMES, max_size=2)))


@given(USAGES, NAMES)
def test_a_name_is_resolved_the_same_among_its_variants_alone(usages, name):
    given_names = {each.name_key for each in usages}
    links = [set(pair) for pair in variants(usages) if pair[1] in given_names]
    kin = {name_key(name, "person")}
    for _ in links:
        kin = kin.union(*(link for link in links if link & kin))
    assert resolve(each for each in usages if each.name_key in kin).items() <= resolve(usages).items()


@given(USAGES)
def test_the_order_of_names_changes_nothing(usages):
    assert resolve(usages) == resolve(usages[::-1])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Alice met Bob in Paris. However, nobody came.", ["Alice", "Bob", "Paris"]),
        ("When Lothair II married Ermengarde of Tours, he rejoiced.", ["Lothair II", "Ermengarde of Tours"]),
        ("Directed by R. G. Springsteen for Émile Zola's son.", ["R. G. Springsteen", "Émile Zola"]),
        ("Revenue at Epic Games, Inc. rose in March, as iPhone sales did.", ["Epic Games, Inc.", "iPhone"]),
        ("hello world.", []),
        ("Although Venn left, Tiny Tim stayed. Nothing was said of the Spirit.", ["Venn", "Tiny Tim", "Spirit"]),
        ("The crew met Hank Snow. Hank Snow sang.", ["Hank Snow", "Hank Snow"]),
        ("Table of Contents\nNet sales 1,200 1,100\nSales in Taiwan rose.", ["Taiwan"]),
        (
            "The Company files its Annual Report with the Securities and Exchange Commission.",
            ["Securities and Exchange Commission"],
        ),
        ("Deferred Revenue\n\nTotal Liabilities | 12\nWanda Reyes | Director", ["Wanda Reyes"]),
        ("It sells in the U.S. The Company has no plant.", ["U.S."]),
    ],
)
def test_rules_find_whole_names(text, names):
    assert [spot.name for spot in spot_names(text)] == names


def test_in_a_filing_ordinary_words_with_capitals_are_terms_and_no_names():
    text = "The Chief Executive Officer signed the Credit Agreement for Sun Lamp with Selwyn Bank in Taiwan."
    found = extract_by_rule(text, "ACME CORP" + FILING_MARK)
    assert {mention.name_key for mention in found.mentions} == {"acme corp", "sun lamp", "selwyn bank", "taiwan"}


def test_rules_take_the_subject_from_the_opening_words_when_there_is_no_title():
    found = extract_by_rule("Ada Wren (born 1950) is a sailor from Lisbon. Wren won the Blue Cup.")
    assert [(m.name, m.aliases) for m in found.mentions if m.is_subject] == [("Ada Wren", ["Wren"])]
    assert {(s.source_key, s.target_key) for s in found.statements} >= {("ada wren", "blue cup")}


def test_a_filing_is_about_its_issuer_by_whatever_name():
    for text in ("The Company makes its chips in Taiwan.", "Acme Corporation, or Acme, makes its chips in Taiwan."):
        found = extract_by_rule(text, "ACME CORP" + FILING_MARK)
        assert [(s.source_key, s.target_key) for s in found.statements] == [("acme corp", "taiwan")]


def test_a_reply_leaves_no_dangling_edge_no_false_trade_and_no_invented_quotation():
    claim = {"subject": "Scrooge", "object": "NONE", "type": "deed", "status": "true", "description": "He paid."}
    reply = Found(
        entities=[Entity(name="Scrooge", type="Person", aliases=["he", "Ebenezer Scrooge"], description="A miser.")],
        relationships=[Relationship(source="SCROOGE", relation="Bought", target="Turkey", description="He paid.")],
        claims=[
            Assertion(**claim, start_date="1843", end_date="1843", source_text=quote)
            for quote in ("bought the turkey", "stole the turkey")
        ],
    )
    found = to_extraction("", "It snowed. " * 50 + "Scrooge bought the turkey.", [reply])
    assert [(m.name, m.type, m.aliases) for m in found.mentions] == [
        ("Ebenezer Scrooge", "person", ["Scrooge"]),
        ("Turkey", "unknown", []),
    ]
    assert [(s.source_key, s.relation, s.target_key) for s in found.statements] == [
        ("ebenezer scrooge", "stated_bought", "turkey")
    ]
    assert [claim.source_text for claim in found.claims] == ["bought the turkey", ""]
    assert (str(found.claims[0].start_date), str(found.claims[0].end_date)) == ("1843-01-01", "1843-12-31")
