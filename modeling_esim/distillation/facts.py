"""Pairs that differ in one fact: a number, a unit, a date, a name, or which of two parties has which role."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random

from .candidates import Candidate, format_sentence, load_word_lists

NUMBER = re.compile(r"(?<![\d.,])\d+(?:[.,:]\d+)*(?!\d|st\b|nd\b|rd\b|th\b)")
CAPITALIZED_SPAN = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*\b")
PHRASE_START = "of|in|on|at|to|for|with|by|from|as|after|before|during|because|when|while|where|which|who|and|but"
CLAUSE_BOUNDARY = re.compile(rf"[,;:] | (?=\(|(?:{PHRASE_START}) )")
NOUN_PHRASE = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Hh]is|[Hh]er|[Oo]ur|[Tt]heir|[Mm]y|[Yy]our) (?:[a-z]+ )??[a-z]+"
    rf"(?=[,.]| (?:{PHRASE_START}|that|is|are|was|were|has|have|had|will|can|than|the|an?|[a-z]+ed)\b)"
)
# Up to this many characters after these words, a changed value may still be entailed, so the teacher decides.
INEXACT_DISTANCE = 24
INEXACT = re.compile(
    r"\b(?:about|around|approximately|roughly|nearly|almost|over|under|than|least|most|up to|within|before|after|since"
    r"|until|between|not|no|never|or)\b|n't",
    re.IGNORECASE,
)
# Two parties that these words join may be interchangeable, so the teacher decides.
SYMMETRIC = re.compile(r"^\W*(?:is|are|was|were)?\W*$|\b(?:and|or|with|near|next to|beside|met|married|same|not)\b")

ReplaceValue = Callable[[str], str]


class FactEditor:
    """Each method that takes a pair expects its premise to entail its hypothesis."""

    def __init__(self, sentences: Sequence[str], random: Random) -> None:
        self.random, self.word_lists = random, load_word_lists()
        word_counts = Counter(word for sentence in sentences for word in sentence.split()[1:])
        spans = (match[0] for text in sentences for match in CAPITALIZED_SPAN.finditer(text) if match.start())
        names = [span for span in spans if word_counts[span.split()[0].lower()] <= word_counts[span.split()[0]]]
        self.names = list(dict.fromkeys(self.word_lists["names"] + names))
        self.name_set = set(self.names)
        # For each kind: the pattern of its values, and a function that samples a replacement for a value.
        self.value_kinds: dict[str, tuple[re.Pattern[str], ReplaceValue]] = {
            "number": (NUMBER, self._sample_number),
            "name": (CAPITALIZED_SPAN, self._sample_name),
            **{kind: self._compile_groups(groups) for kind, groups in self.word_lists["alternatives"].items()},
        }

    def change_value(self, kind: str, premise: str, hypothesis: str) -> Iterator[Candidate]:
        """Yields a pair with a changed value and often the unchanged pair, or nothing if no such value is shared."""
        random, (pattern, sample_value) = self.random, self.value_kinds[kind]
        values = [value for value in pattern.findall(hypothesis) if value in premise]
        if not (values := [value for value in values if kind != "name" or value in self.name_set]):
            return
        value = random.choice(values)

        def replace_value(text: str, old: str, new: str) -> str:
            return pattern.sub(lambda match: new if match[0] == old else match[0], text)

        def is_inexact(text: str) -> bool:
            starts = [match.start() for match in pattern.finditer(text) if match[0] in (value, changed)]
            return any(INEXACT.search(text, max(start - INEXACT_DISTANCE, 0), start) for start in starts)

        if kind != "qualifier" and random.random() < 0.6:  # values that the text rarely has
            substitute = random.choice(self.names) if kind == "name" else sample_value(value)
            premise, hypothesis = (replace_value(text, value, substitute) for text in (premise, hypothesis))
            value = substitute
        changed = sample_value(value)
        pair = premise, replace_value(hypothesis, value, changed)
        if random.random() < 0.25:
            pair = replace_value(premise, value, changed), hypothesis
        new_values = set(pattern.findall(pair[1])) - set(pattern.findall(pair[0]))
        is_exact = kind == "name" or (kind != "qualifier" and not any(map(is_inexact, pair)))
        is_certain = is_exact and new_values and changed not in value and value not in changed.split()
        if pair != (premise, hypothesis):
            yield Candidate(*pair, kind, False) if is_certain else Candidate(*pair, "uncertain")
        if random.random() < 0.7:
            yield Candidate(premise, hypothesis, kind)

    def exchange_values(self, premise: str, hypothesis: str) -> Iterator[Candidate]:
        """Exchanges two parties or two numbers in the hypothesis."""
        matches = [match for match in CAPITALIZED_SPAN.finditer(hypothesis) if match[0] in self.name_set]
        matches += NOUN_PHRASE.finditer(hypothesis)
        if len(numbers := list(NUMBER.finditer(hypothesis))) > 1 and self.random.random() < 0.5:
            matches = numbers
        if len(matches) < 2:
            return
        matches.sort(key=re.Match.start)
        index = self.random.choice((0, self.random.randrange(len(matches) - 1)))
        first, second = matches[index], matches[min(index + self.random.choice((1, 1, 1, 2)), len(matches) - 1)]
        if first.end() > second.start() or first[0].lower() == second[0].lower():
            return
        between = hypothesis[first.end() : second.start()]
        moved = first[0] if first[0] in self.name_set else first[0][0].lower() + first[0][1:]
        exchanged = hypothesis[: first.start()] + second[0] + between + moved + hypothesis[second.end() :]
        is_certain = hypothesis.rstrip(".").lower() in premise.lower() and not SYMMETRIC.search(between)
        pair = premise, format_sentence(exchanged)
        yield Candidate(*pair, "exchange", False) if is_certain else Candidate(*pair, "uncertain")
        if self.random.random() < 0.5:
            yield Candidate(premise, hypothesis, "exchange")

    def negate_sentence(self, text: str) -> str:
        """Removes a negation, or adds one to the first auxiliary verb. A sentence with neither is unchanged."""
        positive = re.sub(r" (?:not|never)\b|(?<!ca)(?<!wo)n't\b", "", text, count=1)
        negation = self.random.choice((" not", " not", " not", " never", "n't"))
        auxiliary = r"\b(is|are|was|were|has|have|had|does|do|did|could|should|would|must)\b"
        return positive if positive != text else re.sub(auxiliary, rf"\1{negation}", text, count=1)

    def toggle_negation(self, premise: str, hypothesis: str) -> Iterator[Candidate]:
        toggle = self.negate_sentence
        pairs = ((premise, toggle(hypothesis)), (toggle(premise), hypothesis), (toggle(premise), toggle(hypothesis)))
        if (pair := self.random.choice(pairs)) != (premise, hypothesis):
            yield Candidate(*pair, "negation")

    def shorten_sentence(self, sentence: str) -> str:
        """Removes phrases from its start, middle or end. The result is not always grammatical."""
        boundaries = [match.span() for match in CLAUSE_BOUNDARY.finditer(sentence)]
        if not boundaries:
            return sentence
        (start, end), uniform = self.random.choice(boundaries), self.random.random()
        later_starts = [other_start for other_start, _ in boundaries if other_start > start]
        if uniform < 0.3 and later_starts:
            shortened = sentence[:start] + sentence[self.random.choice(later_starts[:2]) :]
        elif uniform < 0.55 and ", " in sentence:
            shortened = max(sentence.split(", "), key=len)
        else:
            shortened = sentence[end:] if uniform > 0.9 else sentence[:start]
        return format_sentence(shortened) if shortened.count(" ") >= 2 else sentence

    def _compile_groups(self, groups: dict[str, list[str]]) -> tuple[re.Pattern[str], ReplaceValue]:
        alternatives = {word: group for group in groups.values() for word in group}
        # An abbreviation such as "m" or "s" counts only after a number.
        words = (rf"(?:(?<=\d)|(?<=\d )){word}" if len(word) < 3 else rf"\b{word}" for word in alternatives)

        def sample_alternative(word: str) -> str:
            return self.random.choice([other for other in alternatives[word] if not self._are_synonyms(word, other)])

        return re.compile(rf"(?:{'|'.join(sorted(words, key=len, reverse=True))})\b"), sample_alternative

    def _are_synonyms(self, first: str, second: str) -> bool:
        names = self.word_lists["abbreviations"]
        return names.get(first, [first]) == names.get(second, [second])

    def _sample_name(self, name: str) -> str:
        """Replaces the whole name, or one of its words."""
        words, other = name.split(), self.random.choice(self.random.choice((self.names, self.word_lists["names"])))
        if len(words) == 1 or self.random.random() < 0.6:
            return other
        words[self.random.randrange(len(words))] = other.split()[-1]
        return " ".join(words)

    def _sample_number(self, number: str) -> str:
        """Usually a similar number: one digit is changed, added or removed, or two are transposed."""
        random, characters = self.random, list(number)
        indices = [index for index, character in enumerate(number) if character.isdigit()]
        index, other_index = random.choice(indices + indices[-2:]), random.choice(indices)
        uniform, is_year = random.random(), bool(re.fullmatch(r"(?:1\d|20)\d\d", number))
        if uniform < 0.2:
            characters[index], characters[other_index] = characters[other_index], characters[index]
        elif uniform < 0.35 and not is_year:
            characters[index] = random.choice(("", number[index] + "0", number[index] + random.choice("123456789")))
        elif uniform < 0.55 and not is_year:
            integer = int(10 ** random.uniform(0.3, 4))
            characters = [random.choice((str(integer), f"{integer:,}", f"{integer % 100}.{random.randrange(1, 100)}"))]
        else:
            characters[index] = random.choice("0123456789")
        result = "".join(characters)
        is_valid = re.fullmatch(r"(?!0\d)\d+(?:[.,:]\d+)*", result) and result != number
        return result if is_valid else str(random.randint(2, 99))
