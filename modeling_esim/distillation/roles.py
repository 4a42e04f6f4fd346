"""Pairs about semantic roles, from a small grammar that records which clauses each sentence entails."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from .candidates import Candidate, format_sentence, load_word_lists

# A relation is a list of equivalent phrasings with the fields {0} and {1}. A clause indexes a relation and two parties.
Clause = tuple[int, int, int]
MAIN_CLAUSE: Clause = (0, 0, 1)


def make_role_pairs(names: Sequence[str], random: Random) -> Iterator[Candidate]:
    """Yields one premise with a clause that it does not entail and, if there is one, a clause that it does."""
    word_lists = load_word_lists()

    def sample_word(name: str) -> str:
        return random.choice(word_lists[name])

    def sample_party() -> str:
        noun, uniform = sample_word("role_nouns"), random.random()
        if uniform < 0.4:
            return sample_word("names") if uniform < 0.15 else random.choice(names)
        noun += "s" * (uniform > 0.85 and not noun.endswith(("s", "y", "h", "man", "child")))
        adjective = f"{sample_word('adjectives')} " * (random.random() < 0.12)
        return f"{random.choice(['the'] * 8 + ['our', 'my'])} {adjective}{noun}"

    parties, verbs = [sample_party() for _ in range(4)], random.sample(word_lists["transitive_verbs"], 2)
    if len({party.split()[-1].removesuffix("s") for party in parties}) < len(parties):
        return
    relations = [[f"{{0}} {verb} {{1}}"] * 3 + [f"{{1}} was {verb} by {{0}}"] for verb in verbs]
    if (uniform := random.random()) < 0.15:
        phrasings = random.choice(word_lists["relations"])
        relations[0] = [phrasing.replace("OBJECT", item) for item in [sample_word("objects")] for phrasing in phrasings]
    elif uniform < 0.27:
        relations[0] = [f"{{0}} {sample_word('intransitive_verbs')}"]

    def render_clause(clause: Clause, texts: Sequence[str] = parties) -> str:
        text = random.choice(relations[clause[0]]).format(texts[clause[1]], texts[clause[2]])
        return re.sub(r"(?<= [a-z])([a-z]+s) was\b", r"\1 were", text)

    entailed, texts = [MAIN_CLAUSE], list(parties)
    modified, modifier = random.choice((0, 0, 1)), random.choice(("", "", "", "", "near", "subject", "object", "and"))
    if "{1}" not in relations[0][0]:
        modified = 0
    if modifier == "near":
        texts[modified] += f" {sample_word('prepositions')} {parties[2]}"
    elif modifier == "subject":
        texts[modified] += f" {random.choice(('who', 'that'))} {verbs[1]} {parties[2]}"
        entailed.append((1, modified, 2))
    elif modifier == "object":
        texts[modified] += f" {random.choice(('who', 'that'))} {parties[2]} {verbs[1]}"
        entailed.append((1, 2, modified))
    elif modifier == "and":
        texts[modified] += f" and {parties[2]}"
        entailed.append((0, 0, 2) if modified else (0, 2, 1))
    premise, hard_negatives = render_clause(MAIN_CLAUSE, texts), [(0, 1, 0)]
    if not modifier and random.random() < 0.6:
        frame, asserts_first, asserts_second = random.choice(word_lists["frames"])
        premise = frame.format(first=premise, second=render_clause((1, 2, 3)), party=parties[2])
        entailed = [MAIN_CLAUSE] * asserts_first + [(1, 2, 3)] * asserts_second
        hard_negatives += [MAIN_CLAUSE] * 4 * (not asserts_first) + [(1, 1, 2), (1, 3, 2)] * ("{second}" in frame)
    elif modifier:
        hard_negatives += [(0, 2, 1), (0, 1, 2), (0, 0, 2), (1, modified, 2), (1, 2, modified)]
    adjunct = f" {sample_word('adjuncts')}" * (random.random() < 0.45)
    suffix = adjunct * (entailed == [MAIN_CLAUSE] and not modifier and random.random() < 0.4)
    premise = f"{adjunct}, {premise}" if adjunct and random.random() < 0.25 else premise + adjunct
    if "{1}" not in relations[0][0]:  # an intransitive clause is the same for any second party
        hard_negatives = [(0, clause[1], 1) if clause[0] == 0 else clause for clause in hard_negatives]
    hypotheses = {False: [clause for clause in hard_negatives if clause not in entailed], True: entailed}
    for is_entailed, clauses in hypotheses.items():
        if clauses:
            hypothesis = render_clause(random.choice(clauses)) + suffix
            yield Candidate(format_sentence(premise), format_sentence(hypothesis), "roles", is_entailed)
