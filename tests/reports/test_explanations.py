import html
import re

import pytest

from narrative.explain.explanation import Explanation, Ranked, Word
from narrative.reports.explanations import page_name, write_pages
from tests.web.conftest import browser  # noqa: F401

MARKUP = "<script>alert(1)</script>"


def death(id="A", probability=0.5, cause="Stroke", **more):
    top = [Ranked(cause=cause, probability=probability), Ranked(cause="TB", probability=0.01)]
    return Explanation(id=id, cause=cause, status="coded", top=top, **more)


def word(text, start, weight, role="plain"):
    spans = [(start, start + len(text))]
    return Word(word=text, term=text, weight=weight, contrast=weight, role=role, spans=spans)


def test_everything_from_the_data_stays_text(tmp_path):
    text = f"BP<90 & {MARKUP} 😷 stroke"
    words = [word("stroke", len(text) - 6, 0.4), word(MARKUP, 8, -0.2)]
    write_pages(
        [death(MARKUP, cause=MARKUP, note=MARKUP, narrative=text, words=words)], tmp_path, MARKUP
    )
    index, page = (file.read_text("utf-8") for file in tmp_path.rglob("*.html"))
    assert (index.count("<script"), page.count("<script")) == (1, 0)  # the search
    assert MARKUP not in index
    shown = re.search(r'<p class="ev-narrative".*?>(.*?)</p>', page, re.DOTALL)[1]
    assert html.unescape(re.sub("<.*?>", "", shown)) == text
    assert [html.unescape(mark) for mark in re.findall(r">([^>]*)</mark>", shown)] == [
        MARKUP,
        "stroke",
    ]


def test_a_negation_and_its_words_make_one_mark():
    words = [word("no fever", 7, -0.3, "negated"), word("no fever or cough", 7, 0.1, "negated")]
    passages = death(narrative="He had no fever or cough.", words=words).passages()
    assert [(text, mark and mark.weight) for text, mark, *_ in passages] == [
        ("He had ", None),
        ("no fever or cough", -0.3),
        (".", None),
    ]


def test_a_trifling_word_is_not_marked_for_being_the_largest():
    assert death(narrative="baby", words=[word("baby", 0, 0.002)]).passages()[0].word is None


def test_every_id_gets_its_own_file_inside_the_folder(tmp_path):
    ids = ["../T11", "/etc/x", "a", "a", "A", "", "CON", "index", "x" * 500, "मृत्यु", "a\0b", "#?%"]
    (out := tmp_path / "out").mkdir()
    write_pages(map(death, ids), out, "who")
    links = set(re.findall(r'href="(deaths/.*?)"', (out / "index.html").read_text("utf-8")))
    assert len({link.lower() for link in links}) == len(ids)
    assert {out / link for link in links} | {out / "index.html"} == set(tmp_path.rglob("*.html"))
    assert page_name(11, "../T11") == "00011-T11.html"


def test_the_index_opens_with_the_least_certain(tmp_path):
    blank = death("none", 0.9).model_copy(update={"status": "no_information"})
    write_pages([death("sure", 0.8), death("unsure", 0.2), blank], tmp_path, "who")
    shown = re.findall(r'\.html">(.*?)</a>', (tmp_path / "index.html").read_text("utf-8"))
    assert shown[:3] == ["none", "unsure", "sure"]


def test_the_index_lists_every_death_and_says_what_a_limit_cut(tmp_path):
    write_pages((death(f"D{number}") for number in range(620)), tmp_path, "my-model", left_out=380)
    index = (tmp_path / "index.html").read_text("utf-8")
    assert index.count('href="deaths/') == 620
    assert "first 620 of the 1,000 deaths" in index
    assert "my-model" in (tmp_path / "deaths/00001-D0.html").read_text("utf-8")


@pytest.mark.slow
def test_the_index_sorts_and_searches_and_pages_fit_a_phone(browser, tmp_path):  # noqa: F811
    cause, words = "Other Non-communicable Diseases", [word("weak", 0, 0.3), word("fell", 5, -0.2)]
    more = {"narrative": "weak fell " + "x" * 200, "words": words, "conflict": False}
    deaths = [death("D10", 0.1, cause, **more), death("D9", 0.9), death("D" * 90, 0.5, "AIDS")]
    write_pages(deaths, tmp_path, "who")
    page = browser.new_page(viewport={"width": 340, "height": 700})
    page.goto((tmp_path / "index.html").as_uri())

    def listed():
        return page.locator("td:first-child:visible").all_inner_texts()

    def sorted_by(heading):
        page.get_by_role("button", name=heading).click()
        return listed()

    def overflows():
        return page.evaluate("document.documentElement.scrollWidth > innerWidth")

    assert listed() == ["D10", "D" * 90, "D9"]
    assert sorted_by("ID") == ["D9", "D10", "D" * 90]
    assert sorted_by("Cause") == ["D" * 90, "D10", "D9"]
    assert not overflows()
    page.get_by_label("Search").fill(" DISEASES d1")
    assert (listed(), page.inner_text("output")) == (["D10"], "Showing 1 of 3.")
    page.get_by_role("link", name="D10").click()
    assert cause in page.inner_text("h1")
    assert not overflows()
    page.emulate_media(media="print")
    lines = "marks => marks.map(mark => getComputedStyle(mark).borderBottomStyle)"
    assert page.eval_on_selector_all("mark", lines) == ["solid", "dashed"]
