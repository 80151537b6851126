"""Hindi in Latin letters, which has no fixed spelling, made from the Devanagari glossary."""

import re

from narrative.text.glossary import STEM, Glossary, fold

_CONSONANTS = dict(
    zip(
        "कखगघङचछजझञटठडढणतथदधनपफबभमयरलवशषसह",
        "k kh g gh n ch ch j jh n t th d dh n t th d dh n p f b bh m y r l v sh sh s h".split(),  # noqa: SIM905
        strict=True,
    )
)
_SOUNDS = ("a", "i", "i", "u", "u", "ri", "e", "ai", "o", "au")
_SIGNS = dict(zip("ािीुूृेैोौ", _SOUNDS, strict=True))
_VOWELS = dict(zip("आइईउऊऋएऐओऔ", _SOUNDS, strict=True)) | {"अ": "a", "ऑ": "a"}
_VIRAMA, _NASAL = "\u094d", "\u0902"
_INHERENT = "A"  # the vowel that a bare consonant carries, which is often silent
# It is silent between two single consonants that each have a vowel: kamazori, kamzori.
_SILENT = re.compile(r"^(.*[aeiouA]n?[^aeiouA]h?)A([^aeiouA]h?[aeiouA])")
_LOOSE = [
    (re.compile(written), plain)
    for written, plain in (
        ("ee", "i"),
        ("oo", "u"),
        ("w", "v"),
        ("z", "j"),
        ("q", "k"),
        ("ph", "f"),
        ("c+h+", "ch"),
        ("sh", "s"),
        ("(?<=[aeiou])y(?=[ei])", ""),
        (r"(.)\1+", r"\1"),
        ("(?<=[eio])n$", ""),
        ("ei$", "e"),
    )
]


def loosely(word: str) -> str:
    """One spelling for the common ways to write a sound: bukhaar and bukhar, zeher and jeher."""
    word = fold(word)
    for written, plain in _LOOSE:
        if written.search(word):  # several times faster than a substitution that finds nothing
            word = written.sub(plain, word)
    return word


def romanised(glossary: Glossary) -> Glossary:
    """The same entries in Latin letters. Those that the glossary spells so itself come first."""
    spelt = {pattern: _romanise(pattern) for pattern in glossary.patterns}
    entries: dict[tuple[str, ...], str] = {}
    for phrase in sorted(glossary.entries, key=lambda phrase: not phrase[0].isascii()):
        entries.setdefault(tuple(spelt[word] for word in phrase), glossary.entries[phrase])
    skipped = frozenset(spelt[word] for word in glossary.skipped)
    return Glossary(entries, skipped, spelling=loosely)


def _romanise(pattern: str) -> str:
    letters = ""
    for letter in pattern.removesuffix(STEM):
        if letter in _CONSONANTS:
            letters += _CONSONANTS[letter] + _INHERENT
        elif letter in _SIGNS or letter == _VIRAMA:
            letters = letters.removesuffix(_INHERENT) + _SIGNS.get(letter, "")
        else:
            letters += "n" if letter == _NASAL else _VOWELS.get(letter, letter)
    if len(letters) > 2:
        letters = letters.removesuffix(_INHERENT)
    while _SILENT.search(letters):
        letters = _SILENT.sub(r"\1\2", letters)
    word = loosely(letters.replace(_INHERENT, "a"))
    # A short stem in Latin letters would fit too many other words.
    return word + STEM if pattern.endswith(STEM) and len(word) > 3 else word
