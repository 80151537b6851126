"""Find the language of each sentence, and of the words that it borrows from others."""

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.cleaning import STOP
from narrative.text.kinds import MEDICAL, TELLING, Kind
from narrative.text.phrases import NO_KEY, Phrasebook
from narrative.text.symbols import FAMILIAR, IN_DICTIONARY, STRANGE, Symbols

NARRATIVE_VOTES = 1.5  # the whole narrative's language counts as this many words of a sentence
FOREIGN_COST = 0.2  # so that a word which two languages share is English
READABLE_SHARE = 0.55  # of a narrative's words; below it the known ones are coincidences
CLEAR_SHARE = 0.8  # a sentence this well known is read even in a narrative that is not
FEWEST_WORDS = 3  # fewer cannot show a language to be unknown


class Ballot:
    """Each word votes for the languages that know it. Languages are rows; English is the first."""

    NONE, ENGLISH = -1, 0

    def __init__(
        self, symbols: Symbols, books: list[Phrasebook], ids: Ints, narratives: Ints, fixed: bool
    ) -> None:
        self._books, self._ids, self._kinds = books, ids, symbols.kinds[ids]
        self.is_word, self._local = symbols.is_word[ids], symbols.is_local[ids]
        self._short = symbols.is_short[ids]
        known = [symbols.english[ids], *(book.keys(ids) != NO_KEY for book in books)]
        self._votes = np.array(known, dtype=np.float32) * self.is_word

        ends = ids == symbols.of(STOP)
        self._sentences = np.flatnonzero(np.concatenate([[True], ends[:-1]]))
        self._narratives = np.flatnonzero(np.diff(narratives, prepend=-1))
        length = np.maximum(self._total(self.is_word, self._narratives), 1)
        overall = self._total(self._votes, self._narratives) / length
        scores = self._total(self._votes, self._sentences) + NARRATIVE_VOTES * overall
        scores[self.ENGLISH] += -FOREIGN_COST if fixed else FOREIGN_COST
        self._spoken = scores.argmax(axis=0)  # the language of each word's sentence
        self._known = self._votes[self._spoken, np.arange(len(ids))] > STRANGE
        scores[self.ENGLISH] = -np.inf
        self._known_abroad = self._votes[scores.argmax(axis=0), np.arange(len(ids))]

    def _total(self, values: np.ndarray, starts: Ints) -> Floats:
        """For each word, the sum over its sentence or its narrative."""
        totals = np.add.reduceat(values, starts, axis=-1, dtype=np.float32)
        return np.repeat(totals, np.diff(starts, append=values.shape[-1]), axis=-1)

    def languages(self, adopted: Flags) -> Ints:
        """The language to read each word in: its sentence's, unless it is borrowed.

        `adopted` words are those that the English glossary has, such as "matatu".
        """
        english = self._votes[self.ENGLISH]
        chosen = np.where(self._known, self._spoken, self.NONE)
        in_english = self._spoken == self.ENGLISH
        chosen[in_english | ~self.is_word] = self.ENGLISH
        # A foreign sentence takes English clinical words, and those that spelling can mend.
        sound = (english >= IN_DICTIONARY) | self._local
        wanted = np.where(sound, np.uint64(TELLING | Kind.UNIT), np.uint64(MEDICAL))
        chosen[~self._known & (self._kinds & wanted != 0)] = self.ENGLISH
        not_english = ((english < IN_DICTIONARY) | self._local) & ~adopted
        is_open = self.is_word & np.where(in_english, not_english, chosen == self.NONE)
        for number, book in enumerate(self._books, self.ENGLISH + 1):
            known = is_open & (self._votes[number] > STRANGE)
            # One word must be a term by itself. Two together are most likely a phrase.
            borrowed = known & (np.roll(known, 1) | np.roll(known, -1)) & in_english
            alone = np.flatnonzero(known & ~(in_english & (english > STRANGE) & ~self._local))
            borrowed[alone] |= book.are_loans(self._ids[alone])
            # A rare English word beside them is theirs too: "mucho dolor de pecho".
            beside = np.roll(borrowed, 1) | np.roll(borrowed, -1)
            borrowed |= beside & in_english & (english < FAMILIAR) & (self._votes[number] > STRANGE)
            chosen[borrowed] = number
            is_open &= ~borrowed
        return chosen

    def unreadable(self) -> Flags:
        """Whether each word is in a language that is not known, whatever it shares with others."""
        english = self._votes[self.ENGLISH]
        # A sentence may mix English with its likeliest other language.
        plain_english = np.where(self._spoken == self.ENGLISH, english, english == FAMILIAR)
        credit = np.maximum(plain_english, self._known_abroad)
        medical = (self._kinds & np.uint64(MEDICAL) != 0) & (english > STRANGE)
        credit[medical] = 1
        # Every language has some of the shortest words, and a site's own words belong to none.
        counted = self.is_word & ((~self._short & ~self._local) | medical)
        credit *= counted
        words = self._total(counted, self._narratives)
        strange = self._total(credit, self._narratives) < READABLE_SHARE * words
        in_sentence = self._total(counted, self._sentences)
        clear = self._total(credit, self._sentences) >= CLEAR_SHARE * in_sentence
        clear &= in_sentence >= FEWEST_WORDS
        return strange & (words >= FEWEST_WORDS) & ~clear
