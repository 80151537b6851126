"""Gloss the words of other languages, and lay phrases, into the model's English."""

from functools import cached_property, lru_cache

import numpy as np

from narrative.records.glossary import Terms
from narrative.runtime.arrays import Flags, Ints
from narrative.runtime.errors import InputError, option
from narrative.text.detection import Ballot
from narrative.text.glossary import Glossary
from narrative.text.lexicon import ENGLISH
from narrative.text.phrases import NO_KEY, Phrasebook
from narrative.text.places import ranges
from narrative.text.romanising import romanised
from narrative.text.sequences import Sequences
from narrative.text.stream import Stream
from narrative.text.symbols import FAMILIAR, IN_DICTIONARY, Symbols

SITE = "site"
DOUBTFUL_SHARE = 1 / 6  # of rare words, from which a narrative's language is looked into
_ALSO_IN_LATIN = ("hi",)


@lru_cache(maxsize=32)
def _parsed(text: str, latin: bool = False) -> Glossary:
    return romanised(_parsed(text)) if latin else Glossary.parse(text)


class Translator:
    """Glosses the site's terms, then other languages, then English lay phrases."""

    def __init__(self, symbols: Symbols, language: str, terms: Terms) -> None:
        self._symbols, self._language = symbols, language
        self._texts = dict(symbols.normaliser.lexicon.glossaries)
        self._site = Phrasebook(Glossary.of_terms(terms), symbols) if terms else None
        known = {symbols.normaliser.settings.language, *self._texts}
        if language and language not in known and not terms:
            raise InputError(
                f"This model cannot read the language '{language}'. It reads "
                f"{', '.join(sorted(known))}. Give one of those, or add a list of the language's "
                f"terms and their English with {option('glossary')}."
            )
        self._lay = None
        if ENGLISH in self._texts:
            self._lay = Phrasebook(_parsed(self._texts.pop(ENGLISH)), symbols, last=True)
        self._foreign = [code for code in self._texts if language in ("", code)]
        self._romanised = [code for code in self._foreign if code in _ALSO_IN_LATIN]
        # The language of each glossary's number in a stream's origins.
        self.languages = [SITE, *self._foreign, *self._romanised]

    @cached_property
    def _books(self) -> list[Phrasebook]:
        glossaries = [_parsed(self._texts[code]) for code in self._foreign]
        glossaries += [_parsed(self._texts[code], latin=True) for code in self._romanised]
        return [Phrasebook(glossary, self._symbols) for glossary in glossaries]

    def translate(self, stream: Stream) -> tuple[Stream, Flags]:
        """The stream in English, and whether each narrative is in no language that can be read."""
        has_terms = np.zeros(len(stream), dtype=bool)
        if self._site:
            starts, ends, english = self._site.find(stream.ids, self._site.keys(stream.ids))
            has_terms[stream.narrative_of(starts)] = True
            glossaries = np.full(len(starts), self.languages.index(SITE))
            stream = stream.rewrite(starts, ends, english, glossaries)
        if not self._lay:
            return stream, np.zeros(len(stream), dtype=bool)
        stream, unread = self._gloss(stream, has_terms, self._lay)
        return stream.rewrite(*self._lay.find(stream.ids, self._lay.keys(stream.ids))), unread

    def _gloss(self, stream: Stream, has_terms: Flags, lay: Phrasebook) -> tuple[Stream, Flags]:
        unread = np.zeros(len(stream), dtype=bool)
        rows = self._doubtful(stream)
        if not len(rows):
            return stream, unread
        places = ranges(stream.starts[rows], stream.starts[rows + 1])
        ids, narratives = stream.ids[places], np.repeat(rows, stream.lengths[rows])
        ballot = Ballot(self._symbols, self._books, ids, narratives, bool(self._language))
        adopted = lay.keys(ids) != NO_KEY
        unreadable = ballot.unreadable() & ~has_terms[narratives]
        unread[narratives[unreadable]] = True
        chosen = np.where(unreadable, Ballot.NONE, ballot.languages(adopted))

        self._leave_unread(stream, places[(chosen == Ballot.NONE) & ballot.is_word])
        return self._apply(stream, places, chosen), unread

    def _doubtful(self, stream: Stream) -> Ints:
        """The narratives that may not be plain English. Most need no further look."""
        rare = np.flatnonzero((self._symbols.english < FAMILIAR)[stream.ids])
        if not len(rare):
            return rare
        ids, narratives = stream.ids[rare], stream.narrative_of(rare)
        doubtful = np.bincount(narratives, minlength=len(stream)) >= DOUBTFUL_SHARE * stream.lengths
        strange = self._symbols.english[ids] < IN_DICTIONARY
        rare, ids, narratives = rare[strange], ids[strange], narratives[strange]
        for book in self._books if len(ids) else ():  # they take a while to prepare
            known = np.flatnonzero(book.keys(ids) != NO_KEY)
            doubtful[narratives[known[book.are_loans(ids[known])]]] = True
            doubtful[narratives[known[1:][np.diff(rare[known]) == 1]]] = True  # two in a row
        return np.flatnonzero(doubtful)

    def _apply(self, stream: Stream, places: Ints, languages: Ints) -> Stream:
        """Gloss the words at these places, each in the language that it was given."""
        ids, foreign = stream.ids[places], languages > Ballot.ENGLISH
        if not foreign.any():
            return stream
        matches = []
        for number in np.unique(languages[foreign]).tolist():
            book, in_language = self._books[number - 1], languages == number
            keys = np.full(len(ids), NO_KEY)
            keys[in_language] = book.keys(ids[in_language])
            matches.append(book.find(ids, keys))
        starts = np.concatenate([match.starts for match in matches])
        ends = np.concatenate([match.ends for match in matches])
        foreign[ranges(starts, ends)] = False
        self._leave_unread(stream, places[foreign])

        order = np.argsort(starts)
        english = Sequences.concat([match.english for match in matches]).take(order)
        starts, ends = starts[order], ends[order]
        return stream.rewrite(places[starts], places[ends - 1] + 1, english, languages[starts])

    def _leave_unread(self, stream: Stream, places: Ints) -> None:
        """Keep these words from being taken for English ones with the same letters."""
        distinct, numbers = np.unique(stream.ids[places], return_inverse=True)
        unread = [self._symbols.unread(symbol) for symbol in distinct.tolist()]
        stream.ids[places] = np.array(unread, dtype=np.int64)[numbers]
