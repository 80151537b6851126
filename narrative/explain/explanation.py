"""The evidence for one death's cause, as data that pages, files and the service share."""

from itertools import groupby
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from narrative.learners.contracts import CODED

# A weight is a change in probability. Below this it rounds to nothing on a page.
_NOTICEABLE = 0.0005
# Words this much weaker than the strongest are left unmarked, so that the strong ones stand out.
_FAINT = 0.08
_STRONG = 0.5
_LEAST_SCALE = 0.05

Span = tuple[int, int]  # start and end in the narrative, in Unicode code points
Role = Literal["plain", "negated", "negation"]  # "fever", "no fever", "no"


REASONS = {
    "someone_else": "About someone else",
    "long_past": "Long past, or recovered from",
    "ruled_out": "Ruled out",
    "journey": "The journey to care",
    "figure_of_speech": "A figure of speech",
    "interview": "About the interview",
    "uninformative": "Tells nothing about the cause",
}


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True)


class Ranked(_Data):
    cause: str
    probability: float
    knowledge_only: bool = False  # it rests on model-written knowledge; no real death checked it


class Weighed(_Data):
    """A word or an answer, with its weights."""

    weight: float  # what it adds to the probability of the assigned cause
    contrast: float  # what it adds to the lead of the first cause over the second

    @property
    def negligible(self) -> bool:
        return abs(self.weight) < _NOTICEABLE


class Word(Weighed):
    """One word that the model reads, with all its occurrences."""

    word: str  # as written in the narrative, with its negation if it has one
    term: str  # as the model reads it, corrected and lemmatised; for a negation, its first phrase
    role: Role = "plain"
    language: str = ""  # the code of the glossary that gave `term`, or "site"; "" for English
    spans: list[Span]  # where to mark it; a negation and its words are marked together


class SetAside(_Data):
    """A stretch of the narrative that the model did not take as evidence."""

    text: str
    span: Span
    reason: str  # a key of REASONS

    @property
    def why(self) -> str:
        return REASONS[self.reason]


class WeighedAnswer(Weighed):
    """One answered question. Its weights compare the answer with leaving it blank."""

    column: str
    question: str
    answer: str


class SurrogateFit(_Data):
    """How well the weights describe the model, for the assigned cause."""

    baseline: float  # the model's probability with all of this evidence removed
    intercept: float  # where the surrogate starts, before any weight is added
    estimate: float  # the surrogate's probability with all the evidence present
    r2: float
    samples: int  # distinct variants of the death that the model scored
    exact: bool  # whether those were all the variants there are
    stability: float  # the expected share of the leading five that a much larger sample would keep


class Vote(_Data):
    """The first cause of one learner, or of all the learners that read one source."""

    name: str
    title: str = ""  # the name in words
    cause: str
    probability: float
    support: float  # its probability for the ensemble's first cause


class Passage(NamedTuple):
    text: str
    word: Word | None = None
    strong: bool = False
    aside: SetAside | None = None


class Explanation(_Data):
    id: str
    cause: str  # as `predict` gives it: the first of `top`, or Undetermined
    words: list[Word] = []  # by falling absolute weight
    answers: list[WeighedAnswer] = []  # likewise
    status: str
    note: str = ""
    top: list[Ranked]
    module: str = ""
    sex: str = ""
    age: float | None = None
    narrative: str = ""
    set_aside: list[SetAside] = []  # in the narrative's order
    languages: list[str] = []  # the codes of the glossaries that were used, or "site"
    english: str = ""  # the narrative word for word, if any of it was glossed
    word_fit: SurrogateFit | None = None
    answer_fit: SurrogateFit | None = None
    votes: list[Vote] = []
    from_narrative: Vote | None = None  # these two only when the death has both sources
    from_answers: Vote | None = None
    reasons: list[str] = []  # the rules or knowledge that decided, in words
    conflict: bool = False  # the narrative and the answers point to different causes

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls.model_validate_json(text)

    @property
    def coded(self) -> bool:
        return self.status == CODED

    @property
    def certainty(self) -> float:
        """The probability of the assigned cause, and zero when there is none."""
        return self.top[0].probability if self.coded else 0.0

    @property
    def scale(self) -> float:
        """The weight of a full bar. It has a floor, so that trifles never look decisive."""
        leaders = [*self.words[:1], *self.answers[:1]]
        return max([_LEAST_SCALE, *(abs(leader.weight) for leader in leaders)])

    def separating(self, most: int = 4) -> tuple[list[Weighed], list[Weighed]]:
        """What most favours the first cause over the second, and the second over the first."""
        weighed = sorted([*self.words, *self.answers], key=lambda item: -abs(item.contrast))
        least = max(_NOTICEABLE, _FAINT * abs(weighed[0].contrast)) if weighed else 0.0
        return (
            [item for item in weighed if item.contrast >= least][:most],
            [item for item in weighed if item.contrast <= -least][:most],
        )

    def passages(self) -> list[Passage]:
        """The whole narrative in order, cut at the words that are worth marking or set aside."""
        largest = max([_LEAST_SCALE, *(abs(word.weight) for word in self.words[:1])])
        marked = (word for word in self.words if abs(word.weight) >= _FAINT * largest)
        places = sorted(
            ((span, word) for word in marked for span in word.spans), key=lambda pair: pair[0][0]
        )
        passages, done = [], 0
        # A negation and its words start together. They make one mark, which the strongest decides.
        for start, group in groupby(places, key=lambda pair: pair[0][0]):
            spans, words = zip(*group, strict=True)
            end, strong = max(spans)[1], abs(words[0].weight) >= _STRONG * largest
            passages += [
                *self._between(done, start),
                Passage(self.narrative[max(start, done) : end], words[0], strong),
            ]
            done = max(done, end)
        passages += self._between(done, len(self.narrative))
        return [passage for passage in passages if passage.text]

    def _between(self, start: int, end: int) -> list[Passage]:
        """The text between two marked words, cut at what is set aside."""
        passages = []
        for aside in self.set_aside:
            first, last = max(aside.span[0], start), min(aside.span[1], end)
            if first < last:
                passages.append(Passage(self.narrative[start:first]))
                passages.append(Passage(self.narrative[first:last], aside=aside))
                start = last
        return [*passages, Passage(self.narrative[start:end])]
