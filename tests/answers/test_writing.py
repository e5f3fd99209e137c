import json
from datetime import date
from uuid import uuid4

import pytest

from scripts.stand_in.replies import Replier
from tidegraph.answers.harvard import readable
from tidegraph.answers.length import shortened
from tidegraph.answers.reflection import REFLECT, Failed, Reflection
from tidegraph.answers.writing import ANSWER, estimate_answer, write
from tidegraph.evidence.briefs import Brief, Numbering, Paragraph, Statement
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import AnswerOptions, Evidence, Understanding
from tidegraph.search import drift
from tidegraph.search.readings import declined
from tidegraph.search.reports.mapping import MapPoint, MapReply, read_points
from tidegraph.store import explanations

SALE = Evidence(
    type="Relationships",
    id=str(uuid4()),
    author='The "Acme" Fund',
    text="Acme sold 1,200 shares.",
    accessions=["1-24-7"],
)
LETTER = Evidence(type="Sources", id="letter", title="Letter", text="We needed the cash.", page=2)


def brief(evidence=(SALE, LETTER), **options):
    draft = [
        Paragraph(statements=[Statement(text=SALE.text, cites=[SALE.id])]),
        Paragraph(heading="Why", statements=[Statement(text=LETTER.text, cites=["letter"])], bullets=True),
    ]
    options = AnswerOptions(**options)
    return Brief(question="Why?", method="graph", options=options, draft=draft, evidence=evidence)


async def test_without_a_model_the_draft_is_cited_and_stored_with_its_evidence(pool, collection):
    answer = await explanations.save(pool, collection, "Why?", await write(brief(), None), "key")
    assert answer.generated_by == "template"
    assert answer.raw_answer.startswith("Acme sold 1,200 shares [Data: Relationships (1)].")
    assert answer.answer.endswith("- We needed the cash (Letter, n.d., p. 2).")
    assert [source.text for source in answer.sources] == [SALE.text, LETTER.text]
    row = await pool.fetchrow("SELECT * FROM graph_explanations WHERE collection = $1", collection)
    assert ([str(it) for it in row["edge_ids"]], row["accessions"], row["content"]) == (
        [SALE.id],
        ["1-24-7"],
        answer.answer,
    )
    assert (await explanations.get_explanation(pool, collection, answer.explanation_id)).answer == answer
    assert await explanations.recall(pool, "another", "key") is None


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize(
    ("name", "fields"), [("single_paragraph", {"headline", "paragraph"}), ("json", {"summary", "details"})]
)
async def test_json_formats_parse_citations_and_all(model, with_model, name, fields):
    answer = await write(brief(answer_format=name), model if with_model else None)
    assert json.loads(answer.answer).keys() == json.loads(answer.raw_answer).keys() == fields
    assert '(The "Acme" Fund, n.d.)' in str(json.loads(answer.answer))


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("table", "| Topic"),
        ("List", "- Acme"),
        ("markdown", "# Why?"),
        ("essay", "Acme"),
        ("TLDR {answer}", "TLDR Acme"),
    ],
)
async def test_text_formats_shape_the_answer(model, with_model, name, start):
    answer = await write(brief(answer_format=name), model if with_model else None)
    assert answer.answer.startswith(start)
    assert (len(answer.sources), answer.warnings) == (2, [])


async def test_an_unknown_format_warns_and_sends_the_default_prompt(model, stand_in):
    plain, named, unknown = [
        await write(brief(**it), model) for it in ({}, {"answer_format": "default"}, {"answer_format": "haiku"})
    ]
    assert plain.answer == named.answer == unknown.answer
    assert [it.code for it in unknown.warnings] == ["unknown_format"]
    assert [it.model for it in stand_in.log] == [plain.generated_by] == ["big"]


async def test_an_invented_citation_is_removed(model, stand_in):
    stand_in.inject("bad_citation")
    answer = await write(brief(), model)
    assert [it.text for it in answer.unverified] == ["Reports (9999)"]
    assert "9999" not in answer.answer + answer.raw_answer


async def test_an_invented_figure_is_flagged_and_reflect_takes_it_out(model, stand_in):
    stand_in.inject("bad_figure", prompt="answer")
    answer = await write(brief(), model)
    assert [it.text for it in answer.unverified] == ["987,654,321 shares", "$43.21 trillion"]
    assert "987,654,321 shares [unverified]" in answer.answer
    reflected = await write(brief(reflect=True), model)
    assert reflected.answer == "We needed the cash (Letter, n.d., p. 2)."
    assert reflected.unverified[-1].kind == "claim"
    assert [it.prompt for it in stand_in.log] == ["answer", "reflect"]


async def test_a_model_that_keeps_refusing_gives_a_partial_answer_by_rule(model, stand_in):
    stand_in.inject("refusal")
    answer = await write(brief(), model)
    assert (answer.status, answer.generated_by, len(answer.sources)) == ("partial", "template", 2)
    assert "refusal" in answer.warnings[0].message


async def test_a_prompt_keeps_to_its_budget_and_shrinks_for_a_small_context(model, stand_in):
    stand_in.inject("overflow", over_tokens=4096)
    answer = await write(
        brief([LETTER.model_copy(update={"id": str(n), "text": "Cash. " * 300}) for n in range(99)]), model
    )
    assert 11_000 < stand_in.log[0].prompt_tokens < 13_000
    assert (answer.generated_by, [it.code for it in answer.warnings]) == ("big", ["evidence_cut"])


async def test_no_evidence_costs_no_call(model, stand_in):
    assert (await write(brief(evidence=[]), model)).generated_by == "template"
    assert not stand_in.log


@pytest.mark.parametrize("with_model", [False, True])
async def test_a_users_json_template_stays_json(model, with_model):
    answer = await write(
        brief(answer_format='{"verdict": "{summary}", "tags": ["13F"]}'), model if with_model else None
    )
    filled = json.loads(answer.answer)
    assert (filled["tags"], answer.warnings) == (["13F"], [])
    assert 'The "Acme" Fund' in filled["verdict"]


@pytest.mark.parametrize(
    ("reply", "writer", "code"),
    [("Cash, I suppose.", "big", "uncited"), ("a " * 2001, "template", "item_failed")],
    ids=["uncited", "too long"],
)
async def test_an_answer_with_no_citation_or_no_end_does_not_pass_for_a_good_one(
    model, stand_in, monkeypatch, reply, writer, code
):
    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: reply)])
    answer = await write(brief(), model)
    assert (answer.generated_by, [it.code for it in answer.warnings]) == (writer, [code])
    assert [it.text for it in answer.unverified] == [reply] * (code == "uncited")


@pytest.mark.parametrize("outcome", ["answered", "declined", "ambiguous"])
async def test_every_answer_says_what_was_understood_and_no_model_writes_a_refusal(model, stand_in, outcome):
    understood = Understanding(outcome=outcome, reading="Why Acme sold.", suggestions=["Who sold?"], follows="7")
    asked = brief().model_copy(update={"understanding": understood})
    for answer in (await write(asked, None), await estimate_answer(asked, None), await write(asked, model)):
        assert answer.model_dump(include=set(Understanding.model_fields)) == understood.model_dump()
    assert len(stand_in.log) == (outcome == "answered")


async def test_a_model_may_answer_what_the_rules_decline(model):
    asked = declined(brief(), "No answer.", ["Who sold?"])
    by_rule, by_model = await write(asked, None), await write(asked, model)
    assert (by_rule.outcome, by_rule.answer, by_rule.suggestions) == ("declined", "No answer.", ["Who sold?"])
    assert (by_model.outcome, by_model.suggestions, bool(by_model.sources)) == ("answered", [], True)


REASON = "Die Quellen nennen keinen Umsatz für 2015."
REFUSAL = (
    f"**NO_ANSWER:** {REASON} 2022 waren es $66.6 billion [Data: Sources (1)].\n- Wer verkaufte?\n- War es $5 billion?"
)


@pytest.mark.parametrize(
    ("name", "reply", "expected"),
    [
        ("default", REFUSAL, REASON),
        ("markdown", f"# Umsatz\n\n{REFUSAL}", f"# Why?\n\n{REASON}"),
        ("list", f"- {REFUSAL}", f"- {REASON}"),
        ("Verdict: {verdict}", f"Verdict: {REFUSAL}", REASON),
        ("json", {"summary": REFUSAL, "details": []}, {"summary": REASON, "details": []}),
        (
            "single_paragraph",
            {"headline": "NO_ANSWER", "paragraph": REFUSAL},
            {"headline": "Why?", "paragraph": REASON},
        ),
        ('{"q": "{question}", "a": "{verdict}", "n": "{amount}"}', REFUSAL, {"q": "Why?", "a": REASON, "n": ""}),
    ],
)
async def test_a_models_refusal_is_declined_in_every_format(model, stand_in, monkeypatch, name, reply, expected):
    written = reply if isinstance(reply, str) else json.dumps(reply)
    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: written)])
    answer = await write(brief(answer_format=name, reflect=True), model)
    assert (answer.answer if isinstance(expected, str) else json.loads(answer.answer)) == expected
    assert (answer.outcome, answer.generated_by, answer.suggestions) == ("declined", "big", ["Wer verkaufte?"])
    assert (answer.sources, answer.unverified, answer.warnings, len(stand_in.log)) == ([], [], [], 1)


CITED = "In 2022 they needed cash [Data: Sources (1)]."


@pytest.mark.parametrize(
    ("reply", "outcome", "expected"),
    [
        (f"{CITED} NO_ANSWER: The amount is not given.", "answered", f"{CITED} The amount is not given."),
        (f"NO_ANSWER for 2015. {CITED}", "answered", f"No answer for 2015. {CITED}"),
        (f"For 2015: NO_ANSWER. {CITED}", "answered", f"For 2015: no answer. {CITED}"),
        (f"NO_ANSWER: Nothing is of 2015. {CITED}", "answered", f"Nothing is of 2015. {CITED}"),
        ("NO_ANSWER for 2015 or 2022 [Data: Sources (1)].", "declined", "No answer for 2015 or 2022."),
        ("NO_ANSWER for those years.", "declined", "No answer for those years."),
    ],
)
async def test_an_answer_in_part_is_no_refusal(model, stand_in, monkeypatch, reply, outcome, expected):
    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: reply)])
    answer = await write(brief().model_copy(update={"question": "Why, in 2015 and 2022?"}), model)
    assert (answer.outcome, answer.raw_answer, bool(answer.sources)) == (outcome, expected, outcome == "answered")


async def test_a_model_cannot_decline_an_exact_result(model, stand_in, monkeypatch):
    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: REFUSAL)])
    answer = await write(brief().model_copy(update={"understanding": Understanding(plan={"kind": "rotation"})}), model)
    assert (answer.outcome, answer.generated_by, answer.warnings[0].code) == ("answered", "template", "model_declined")


async def test_a_reply_to_the_first_releases_prompt_is_not_paid_for_again(model, stand_in, pool):
    stored = Brief.model_validate(brief().model_dump() | {"check_figures": True})
    # What 0.1.0 asked of this brief, by its hash.
    paid = bytes.fromhex("ce9aacd9b68877aec7a3e3b48f0a3d0e34ccca9aab2dff9f7d47aceb5c3a1e56")
    await pool.execute(
        "INSERT INTO model_replies VALUES ($1, $2, 'Cash [Data: Sources (1)].')", model.job.collection, paid
    )
    assert ((await write(stored, model)).raw_answer, stand_in.log) == ("Cash [Data: Sources (1)].", [])


async def test_a_stored_answer_loses_its_links_to_made_up_filings_and_keeps_the_others(pool, collection):
    sale = SALE.model_copy(update={"accessions": ["0009900001-24-021400"], "url": "https://www.sec.gov/made-up"})
    letter = LETTER.model_copy(update={"accessions": ["0000950123-24-005622"], "url": "https://www.sec.gov/real"})
    saved = await explanations.save(pool, collection, "Why?", await write(brief([sale, letter]), None), "key")
    opened = await explanations.get_explanation(pool, collection, saved.explanation_id)
    for answer in (opened.answer, await explanations.recall(pool, collection, "key")):
        assert [source.url for source in answer.sources] == [None, letter.url]


def sellers(*names):
    rows = [Statement(text=f"{name} sold.", cites=[SALE.id], cells=[name, "1,200", ""]) for name in names]
    return Paragraph(heading="Sellers", columns=["Holder", ">Shares sold", "Note"], statements=rows, bullets=True)


@pytest.mark.parametrize("name", ["default", "markdown", "table"])
async def test_a_paragraph_with_columns_is_a_table_in_which_names_stay_text(name):
    draft = [sellers("三菱", "A|B *C* [x](y)\n[Data: Sources (1)]")]
    answer = await write(brief(answer_format=name).model_copy(update={"draft": draft}), None)
    assert answer.raw_answer.splitlines()[-4:] == [
        "| Holder                                           | Shares sold | Source                    |",
        "| ------------------------------------------------ | ----------: | ------------------------- |",
        "| 三菱                                             |       1,200 | [Data: Relationships (1)] |",
        r"| A\|B \*C\* \[x\](y) \[quoted Data: Sources (1)\] |       1,200 | [Data: Relationships (1)] |",
    ]
    assert answer.answer.splitlines()[-4:-1] == [
        "| Holder                                           | Shares sold | Source                |",
        "| ------------------------------------------------ | ----------: | --------------------- |",
        '| 三菱                                             |       1,200 | The "Acme" Fund, n.d. |',
    ]
    assert ([source.id for source in answer.sources], answer.unverified) == ([SALE.id], [])


async def test_other_formats_give_a_tables_rows_as_sentences():
    answer = await write(brief(answer_format="list").model_copy(update={"draft": [sellers("Acme")]}), None)
    assert answer.raw_answer == "- Acme sold [Data: Relationships (1)]."


def test_a_shortened_table_is_still_a_table():
    whole = sellers(*(f"Fund {n}" for n in range(300)))
    [short] = shortened([whole], {SALE.id: SALE}, TokenCounter())
    assert (short.columns, short.heading) == (whole.columns, f"Sellers ({len(short.statements)} of 300)")


REPORT = Evidence(type="Reports", id="r", text="Acme sold 116,191,550 shares.", dated=date(2024, 3, 31))
INVENTED = "Acme sold 999,000,000 shares"


def drifted(*, complete=True, **options):
    finding = drift.Finding(text=f"{INVENTED} [Data: Reports (1)].", score=80)
    lead = drift.read_lead(drift.Explored(findings=[finding], follow_ups=[]), [REPORT])
    local = Brief(question="Why?", method="local", options=AnswerOptions(**options), draft=[])
    return drift.merge(local, [lead], TokenCounter(), complete=complete)


def test_a_map_points_figures_are_checked_against_its_reports():
    texts = [INVENTED, "Acme sold 116 million shares"]
    mapped = read_points(MapReply(points=[MapPoint(text=text, reports=[1], score=9) for text in texts]), [REPORT])
    assert [point.text for point in mapped.points] == [f"{INVENTED} [unverified]", texts[1]]
    assert [it.text for it in mapped.unverified] == ["999,000,000 shares"]


@pytest.mark.parametrize("mark", ["", " [unverified]"])
async def test_a_figure_from_an_earlier_step_does_not_vouch_for_itself(model, stand_in, monkeypatch, mark):
    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: f"{INVENTED}{mark} [Data: Reports (1)].")])
    answer = await write(drifted(), model)
    assert answer.answer.startswith(f"{INVENTED} [unverified] (")
    assert [it.text for it in answer.unverified] == ["999,000,000 shares"]


async def test_reflect_reads_the_cited_text_and_not_the_notes_on_it(model, stand_in, monkeypatch):
    read = []
    repliers = [
        Replier(ANSWER, lambda _: "Acme sold [Data: Reports (1)]."),
        Replier(REFLECT, lambda asked: read.append(str(asked.sections)) or Reflection(failed=[])),
    ]
    monkeypatch.setattr(stand_in, "repliers", repliers)
    await write(drifted(reflect=True), model)
    assert REPORT.text in read[0] and INVENTED not in read[0]


async def test_a_documents_figures_and_quotations_are_checked_too(model, stand_in, monkeypatch):
    reply = 'They raised $91.4 billion [Data: Sources (1)]. They said "we had no choice" [Data: Sources (1)].'
    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: reply)])
    asked = Brief(question="Why?", method="basic", options=AnswerOptions(), draft=[], evidence=[LETTER])
    answer = await write(asked, model)
    assert [(it.kind, it.text) for it in answer.unverified] == [
        ("figure", "$91.4 billion"),
        ("claim", '"we had no choice"'),
    ]
    assert (answer.answer.count("[unverified]"), answer.raw_answer) == (2, reply)


CITED = "[Data: Sources (1)]"
HEADS = "| Who | Did |\n|---|---|\n"


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (f"Acme Inc. Sold. It is wrong. Cash was short {CITED}.", f"Acme Inc. Sold. Cash was short {CITED}."),
        (f"Acme sold. It is wrong {CITED}.", f"Acme sold {CITED}."),
        (f"1. It is wrong. {CITED}\n2. Acme sold. {CITED}", f"2. Acme sold. {CITED}"),
        (f"{HEADS}| A | wrong |\n| B | sold |\n\nSource: {CITED}", f"{HEADS}| B | sold |\n\nSource: {CITED}"),
        (f"Acme sold {CITED}.\n\n{HEADS}| A | wrong |\n\nSource: {CITED}", f"Acme sold {CITED}."),
    ],
)
async def test_reflect_takes_out_single_sentences_and_rows(model, stand_in, monkeypatch, reply, kept):
    def judge(asked):
        claims = asked.sections["claims"].splitlines()
        failed = [n for n, claim in enumerate(claims, 1) if "wrong" in claim and CITED in claim]
        return Reflection(failed=[Failed(claim=n, reason="No.") for n in failed])

    monkeypatch.setattr(stand_in, "repliers", [Replier(ANSWER, lambda _: reply), Replier(REFLECT, judge)])
    answer = await write(brief(reflect=True), model)
    assert (answer.raw_answer, len(answer.unverified)) == (kept, 1)


async def test_a_drift_search_that_lost_a_step_is_partial():
    assert (await write(drifted(complete=False), None)).status == "partial"


def test_two_documents_of_one_company_and_year_are_told_apart():
    filed = {"type": "Sources", "author": "Tern Stores", "dated": date(2023, 3, 1)}
    annual = Evidence(id="a", document="a.pdf", form="10-K", page=40, **filed)
    quarterly = Evidence(id="b", document="b.pdf", form="10-Q", page=3, scanned=True, **filed)
    numbering = Numbering([annual, quarterly])
    assert readable("[Data: Sources (1)]", numbering) == "(Tern Stores, 2023, p. 40)"
    both = "(Tern Stores, 2023, 10-K, p. 40; Tern Stores, 2023, 10-Q, p. 3, OCR)"
    assert readable("[Data: Sources (1, 2)]", numbering) == both
