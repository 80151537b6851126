"""What a user can say about a file in the page, in place of a command's options."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints

from narrative.runtime.errors import with_flags

Line = Annotated[str, StringConstraints(max_length=2_000)]

# The page's name for each choice. Messages that name the option of the same name use it too.
LABELS = {
    "text": "Narrative",
    "age": "Age",
    "sex": "Sex",
    "id": "ID",
    "site": "Area",
    "interviewer": "Interviewer",
    "ignore": "Columns to leave out",
    "symptoms": "Columns of answers",
    "form": "WHO form",
    "module": "Age group",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "language": "Language",
    "glossary": "Local words",
    "hiv": "HIV",
    "malaria": "Malaria",
    "title": "Title",
    "ages": "Age bands",
    "by": "Also group by",
}
LEVELS = {"": "Common", "low": "Uncommon", "very low": "Very rare", "none": "There is none"}
LANGUAGES = {
    "": "Find it for me",
    "en": "English",
    "fr": "French",
    "hi": "Hindi",
    "pt": "Portuguese",
    "es": "Spanish",
    "sw": "Swahili",
}
FORMS = {"": "Find it for me", "who2016": "2016", "who2022": "2022"}
MODULES = {"": "All deaths", "adult": "Adults", "child": "Children", "neonate": "Newborns"}
AGE_BANDS = {"": "Standard", "broad": "Broad", "five-year": "Five years each"}
_NOT_FOR_READING = {"hiv", "malaria", "title", "ages", "by"}


class Choices(BaseModel):
    """Each field is the option of that name. A blank one leaves the default."""

    model_config = ConfigDict(frozen=True)

    text: Line = ""
    age: Line = ""
    sex: Line = ""
    id: Line = ""
    site: Line = ""
    interviewer: Line = ""
    ignore: list[Line] = []
    symptoms: list[Line] = []
    form: Line = ""
    module: Line = ""
    sheet: Line = ""
    encoding: Line = ""
    language: Line = ""
    glossary: str = ""  # the lines themselves
    hiv: Line = ""
    malaria: Line = ""
    title: Line = ""
    ages: Line = ""
    by: Line = ""

    def for_reading(self) -> dict[str, Any]:
        """Those that were made, and that decide how the file is read."""
        return self.model_dump(exclude=_NOT_FOR_READING, exclude_defaults=True)

    def as_options(self, folder: Path) -> dict[str, Any]:
        """The options of `read`. It takes a glossary as a file, which is written to `folder`."""
        options = self.for_reading()
        if lines := options.pop("glossary", "").strip():
            options["glossary"] = folder / f"{LABELS['glossary']}.txt"
            options["glossary"].write_bytes(lines.encode())
        return options


def in_page_words(message: str) -> str:
    """A message that names options, with the page's names for them."""
    labels = {
        name: f"\N{LEFT DOUBLE QUOTATION MARK}{label}\N{RIGHT DOUBLE QUOTATION MARK}"
        for name, label in LABELS.items()
    }
    return with_flags(message, labels)


def layout_in_words(layout: str) -> str:
    """What kind of file that is, such as "an export of WHO's 2022 form"."""
    if layout.startswith("who"):
        return f"an export of WHO's {layout.removeprefix('who')[:4]} form"
    if layout.startswith("phmrc"):
        return "a table of PHMRC's questionnaire"
    if layout.startswith("openva"):
        return "a table of openVA's indicators"
    return "a plain table, and no known form"
