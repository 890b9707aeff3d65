"""The rules that decide, word by word, what is a missing name, a missing number or a made-up phrase.

Most missing words are mere rewording, so an ordinary word counts only as part of a phrase.
"""

from collections.abc import Iterator

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct
from selfrep_sa.explaining.marking.name_filter import may_have_names
from selfrep_sa.explaining.marking.other_forms import ALIAS_ENDINGS, InputText
from selfrep_sa.explaining.marking.output_words import OutputWords, between, following, previous, runs_of
from selfrep_sa.explaining.marking.word_kinds import Kind
from selfrep_sa.text.texts import Texts

_COMMON_SHARE, _COMMON_INPUTS = 0.05, 5
_FIRST_SCRIPT_WITHOUT_VOWELS = "\u0590"
_LONG_PHRASE = 6
_SENTENCE_WORDS, _SENTENCE_SHARE = 3, 0.75
_STOCK_WORDS, _STOCK_TOKENS = 2, 4
_UNSPACED_RUN = 4
_NUMERALS = "one two three four five six"
# An input that has "French" or "Welsh" may only speak of the language.
_PLACES_NAMED_LIKE_LANGUAGES = """china denmark england finland france greece ireland netherlands norway
poland portugal scotland spain sweden turkey wales"""


class WordRules:
    """Classifies all words of some outputs at once, and then checks the doubtful ones against their inputs.

    Attributes:
        content: Which words are not function words.
        missing: Which content words the input lacks, by their stems.
    """

    def __init__(self, words: OutputWords, inputs: Texts, input_count: int):
        self._words, self._inputs = words, inputs
        self._read: dict[int, InputText] = {}
        english, kind = words.english, words.kind
        # Without a list of another language's words, short and frequent ones count as its ordinary ones.
        short = words.length < np.where(words.characters[words.start] < _FIRST_SCRIPT_WITHOUT_VOWELS, 4, 2)
        common = words.input_counts > max(_COMMON_SHARE * input_count, _COMMON_INPUTS)
        function = np.where(english, kind == Kind.FUNCTION, short & ~words.digits & ~words.unspaced)
        self._unlisted = np.where(english, (kind == Kind.UNLISTED) | (kind == Kind.CALENDAR), ~common)

        initials = (words.cased & words.all_capitals) | (words.is_any("us") & previous(words.is_any("the a")))
        proper = initials | (words.cased & words.capital & ~words.starts_sentence)
        self._unit = english & ((kind == Kind.UNIT) | (kind == Kind.PERIOD)) & ~words.starts_clause & ~proper
        spelled = (kind == Kind.NUMBER) | (kind == Kind.ORDINAL)
        spelled |= words.is_any("one half") & following(self._unit)
        spelled |= words.is_any("double treble triple halve") & previous(words.is_any("to than"))
        self._number = (words.digits | (english & spelled)) & ~words.numbers_an_item
        self.content = (~function | initials | self._number | (proper & ~english)) & ~words.numbers_an_item

        without_case = self._unlisted | (kind == Kind.INSTITUTION)
        by_spelling = np.where(words.cased, self._unlisted & words.capital, without_case)
        self._name = self.content & ~self._number & ~words.unspaced & (proper | by_spelling)
        self._continues_name = self._name & previous(self._name) & (words.gap == 1) & ~words.starts_clause
        # "US" and "WHO" share their stems with function words, so only the input's text can tell.
        self.missing = self.content & (~words.supported | (function & initials))

    def missing_names(self, judged: Bool) -> Bool:
        """The words of names that the input lacks in every form."""
        words, continues = self._words, self._continues_name
        doubtful = self._name & (self.missing | words.is_any(_PLACES_NAMED_LIKE_LANGUAGES)) & judged
        missing = doubtful & ~self._in_another_form(doubtful)
        # A lone initial says nothing, nor does the "City" of "Swansea City" if the input has "Swansea".
        missing &= (words.length > 1) | (continues & previous(missing)) | following(continues & missing)
        generic_end = continues & (words.kind == Kind.INSTITUTION) & ~following(continues)
        missing &= ~(generic_end & previous(self._unlisted & ~missing))
        missing |= self._borrowed_first_names(judged)
        # A sentence's first word may start a name or a title, though it is ordinary: "Tiger Woods".
        opens = words.starts_sentence & following(self._name & ~words.starts_clause) & ~self._name
        missing |= opens & self.missing & ~self._number & judged
        # The "New" of "New York" is part of the missing name, though the input has it as an ordinary word.
        missing |= self._name & ~self._unlisted & ~words.follows & following(missing & continues)
        # An institution's name is one whole, though the input has its last words as ordinary ones.
        tail = continues & ~self._unlisted & words.cased
        missing |= _from_first_to_last(missing, tail & (words.kind == Kind.INSTITUTION), np.cumsum(~tail))
        missing |= self._numbered_names(judged)
        # Linking words join what is missing into one name: "Queen of the South".
        outside = ~(missing | (words.is_any("of the for de") & words.cased & words.english))
        return between(missing, np.cumsum(words.starts_clause | outside | previous(outside)))

    def _in_another_form(self, doubtful: Bool) -> Bool:
        """Which words the input has in another form: alone, or as part of a longer name."""
        words = self._words
        linked = self._name | (words.capital & (words.length == 1))
        linked |= words.is_any("of for and") & previous(linked) & following(linked) & words.cased
        with_next = doubtful | (previous(doubtful) & self.content & ~words.cased)
        extents = linked, self._name, with_next, doubtful
        runs = (self._runs_with(own, doubtful, words.starts_clause) for own in extents)
        firsts, stops = np.divmod(distinct(*(first << 32 | stop for first, stop in runs)), 1 << 32)
        spans = words.characters.view(np.uint32), words.start[firsts], words.end[stops - 1]
        kept = may_have_names(*spans, self._inputs, words.output[firsts])
        kept |= words.is_any(ALIAS_ENDINGS)[stops - 1]
        found = np.zeros(len(words), np.bool_)
        for first, stop in _pairs(firsts[kept], stops[kept]):
            if self._input(first).has_name(self._text(first, stop), in_compounds=not words.english[first]):
                found[first:stop] = True
        return found

    def _numbered_names(self, judged: Bool) -> Bool:
        """Names that end in a number, as "League One" does, if the input never has the number there."""
        words = self._words
        after_name = words.capital & previous(self._name)
        numeral = np.where(words.cased, after_name, previous(words.kind == Kind.INSTITUTION))
        numeral &= words.english & words.is_any(_NUMERALS) & (words.gap == 1) & ~words.starts_clause
        numeral &= ~words.follows & ~following(self._unit | words.hyphenated) & judged
        return numeral | following(numeral)

    def _borrowed_first_names(self, judged: Bool) -> Bool:
        """First names that the input has, but only for somebody else."""
        words, continues = self._words, self._continues_name
        apart = following(continues & self._unlisted & words.supported & ~words.follows)
        found = apart & words.capital & words.supported & ~continues & judged
        for word in np.flatnonzero(found).tolist():
            names = self._text(word, word + 1), self._text(word + 1, word + 2)
            found[word] = self._input(word).has_only_in_other_names(*names)
        return found

    def missing_numbers(self, judged: Bool) -> Bool:
        """Numbers whose value the input lacks, or has only with another unit."""
        words, number = self._words, self._number
        joined = words.continues_number | (number & previous(number) & ~words.digits)
        starts = ~joined | words.starts_clause
        scaled = words.digits & ~np.strings.isdecimal(words.characters[words.end - 1])
        doubtful = (number & ~words.supported) | (joined & ~words.follows) | scaled
        found = np.zeros(len(words), np.bool_)
        for first, stop in _pairs(*self._runs_with(number, doubtful & judged, starts)):
            text = self._text(first, stop)
            if stop - first > 1 or not words.supported[first] or text.endswith(("m", "bn", "k")):
                found[first:stop] = not self._input(first).has_amount(text)
        unit, age = self._unit & previous(number), following(words.is_any("old olds"))
        measured = following(unit & ~words.follows) & ~found & judged
        for first, stop in _pairs(*self._runs_with(number, measured, starts)):
            source, text = self._input(first), self._text(first, stop)
            has = source.has_age(text) if age[stop] else source.has_measure(text, self._text(stop, stop + 1))
            found[first:stop] = not has
        # Two of anything can be counted from the input, so "two" is wrong only beside another count.
        pairs = found & words.is_any("two") & ~joined & following(~words.starts_clause & ~unit & ~number)
        for word in np.flatnonzero(pairs & ~(words.capital & ~words.starts_sentence)).tolist():
            found[word] = self._input(word).counts(self._text(word + 1, word + 2))
        found |= unit & previous(found)
        return found | previous(found & unit & age)

    def missing_times(self, judged: Bool) -> Bool:
        """Times without a number: "summer", "next week" and "end of the season"."""
        words = self._words
        period = words.english & (words.kind == Kind.PERIOD) & ~self._name & ~previous(self._number) & judged
        relative = period & previous(words.is_any("next last past this a an")) & ~words.follows
        relative &= ~words.hyphenated  # "last-minute" is no time.
        edge = words.is_any("end start") & following(words.is_any("of") & ~words.follows)
        edge &= following(following(following(period)))
        for _ in range(3):
            edge |= previous(edge)
        return (period & ~words.supported) | relative | following(relative) | edge

    def ordinary_missing(self) -> Bool:
        """The missing words that are neither names nor numbers."""
        return self.missing & ~self._name & ~self._number & ~self._words.unspaced

    def phrases(self, keys: Bool) -> Bool:
        """Runs of missing words that are too long for rewording, and sentences that are nearly all new."""
        words, ordinary = self._words, self.ordinary_missing()
        missing = ordinary | keys
        run, sentence = self._missing_runs(missing), np.cumsum(words.starts_sentence, dtype=np.int64)
        long = _totals(run, ordinary) >= np.maximum(_LONG_PHRASE, 2 * _totals(run, keys))
        new = _totals(sentence, missing) >= _SENTENCE_SHARE * _totals(sentence, self.content)
        new &= _totals(sentence, ordinary) >= np.maximum(_SENTENCE_WORDS, 2 * _totals(sentence, keys))
        new &= _totals(sentence, self._name & ~keys) == 0
        return between(missing & long, run) | between(missing & new, sentence) | self._unspaced_phrases()

    def possible_stock_phrases(self, keys: Bool) -> tuple[I64, I64]:
        """Shorter runs of missing words, as firsts and stops, which are marked if many texts have them."""
        words, ordinary = self._words, self.ordinary_missing()
        run = self._missing_runs(ordinary | keys)
        chosen = between(ordinary & (_totals(run, ordinary) >= _STOCK_WORDS), run)
        firsts, stops = runs_of(chosen, words.starts_clause)
        # The function words before it belong to it: "for an undisclosed fee".
        firsts = np.minimum(firsts, stops - _STOCK_TOKENS)
        kept = (firsts >= 0) & (run[np.maximum(firsts, 0)] == run[stops - 1])
        return firsts[kept], stops[kept]

    def _missing_runs(self, missing: Bool) -> I64:
        """Number the stretches of a clause in which every content word is missing."""
        present = self.content & ~missing
        return np.cumsum(self._words.starts_clause | present | previous(present))

    def _unspaced_phrases(self) -> Bool:
        """Characters that the input never has beside these neighbours, since one alone says little."""
        words = self._words
        loose = words.unspaced & ~words.digits & ~words.follows & ~following(words.follows)
        run = np.cumsum(~loose | ~previous(loose) | (words.gap != 0))
        size, absent = _totals(run, loose), _totals(run, loose & ~words.supported)
        whole = loose & (size >= np.where(absent, 2, _UNSPACED_RUN))
        return np.where(absent >= 2, between(loose & ~words.supported, run), whole)

    def _runs_with(self, members: Bool, wanted: Bool, breaks: Bool) -> tuple[I64, I64]:
        """The firsts and stops of the runs of `members` that hold a wanted word."""
        firsts, stops = runs_of(members, breaks)
        counts = np.append(0, np.cumsum(wanted))
        kept = counts[stops] > counts[firsts]
        return firsts[kept], stops[kept]

    def _text(self, first: int, stop: int) -> str:
        return self._words.text[self._words.start[first] : self._words.end[stop - 1]]

    def _input(self, word: int) -> InputText:
        output = int(self._words.output[word])
        if output not in self._read:
            start, end = self._inputs.offsets[output : output + 2]
            self._read[output] = InputText(self._inputs.data[start:end].tobytes())
        return self._read[output]


def _pairs(firsts: I64, stops: I64) -> Iterator[tuple[int, int]]:
    return zip(firsts.tolist(), stops.tolist(), strict=True)


def _from_first_to_last(opens: Bool, closes: Bool, run: I64) -> Bool:
    """The words from one that opens to a later one of its run that closes."""
    return between(opens | closes, run) & (np.maximum.accumulate(np.where(opens, run, -1)) == run)


def _totals(group: I64, chosen: Bool) -> I64:
    """For each word, how many words of its group are chosen."""
    return np.bincount(group[chosen], minlength=len(group) + 1)[group]
