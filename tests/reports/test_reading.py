from narrative.explain.explainer import explain_records
from narrative.records.records import Records
from narrative.reports.render import environment


def explained(model, text):
    death = Records.of(1, narratives=[text], sexes=["female"], ages=[40])
    return next(explain_records(model, death))


def page(explanation):
    return str(environment().get_template("evidence.html").module.narrative(explanation))


def test_the_page_shows_what_was_set_aside_and_why(model):
    death = explained(model, "She had a cough and fever. Her <i>son</i> drowned in the river.")
    assert death.cause == "Pneumonia"
    assert [(aside.text, aside.reason) for aside in death.set_aside] == [
        ("Her <i>son</i> drowned in the river", "someone_else")
    ]
    assert not {"drown", "river"} & {word.term for word in death.words}
    assert "About someone else" in page(death)
    assert "<i>" not in page(death)
    assert "".join(passage.text for passage in death.passages()) == death.narrative


def test_an_undetermined_death_shows_why_its_narrative_was_no_evidence(model):
    death = explained(model, "The interview was held by the river.")
    assert not death.coded
    assert "About the interview" in page(death)


def test_the_page_marks_the_original_words_and_gives_their_english(model):
    death = explained(model, "Se ahogó en el río.")
    assert (death.cause, death.languages) == ("Drowning", ["es"])
    assert ("ahogó", "drown", "es") in {(w.word, w.term, w.language) for w in death.words}
    assert 'data-english="drown">ahogó</mark>' in page(death)
    assert death.english == "drowned in the river."
