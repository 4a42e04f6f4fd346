"""The three jobs, with a rule-based scorer where exact results matter and the bundled model for clear cases."""

import numpy as np
import pandas as pd
import pytest

from modeling_esim import Predictor
from modeling_esim.errors import InputError
from modeling_esim.jobs import scoring
from modeling_esim.jobs.classification import ZeroShotClassifier
from modeling_esim.jobs.evidence import extract_content_terms
from modeling_esim.jobs.ranking import CandidateRanker
from modeling_esim.jobs.scoring import Scorer, find_positive_index
from modeling_esim.jobs.verification import ClaimVerifier, read_claims

NLI_LABELS = ["entailment", "neutral", "contradiction"]
DOCUMENTS = [
    "Café menu 😀\r\n\r\nThe kitchen opens at noon. Soup costs 4 euros.",
    "",
    "The bridge was built in 1911. Anna Berg repaired the roof. Tom Clark painted the door. The river is not deep.",
]


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


def make_scorer(labels=NLI_LABELS, max_pair_length=10_000):
    """Returns a scorer whose entailment grows with word overlap, and the list to which it appends each call's pairs."""
    calls = []

    def score_pairs(pairs, locations):
        assert len(pairs) == len(locations) and all(len(first + second) <= max_pair_length for first, second in pairs)
        calls.append(pairs)
        missing_counts = [len(extract_content_terms(second) - extract_content_terms(first)) for first, second in pairs]
        entailment = 0.99 / 10.0 ** np.array(missing_counts)[:, None]
        is_entailment = np.char.lower(labels) == "entailment"
        return np.where(is_entailment, entailment, (1 - entailment) / max(len(labels) - 1, 1))

    def find_fitting_pairs(pairs):
        return [index for index, (first, second) in enumerate(pairs) if len(first + second) <= max_pair_length]

    return Scorer(labels, score_pairs, find_fitting_pairs), calls


def verify_with_scorer(scorer, claims, documents):
    return ClaimVerifier(scorer).verify(read_claims(claims, documents, split_claims=False))


def test_evidence_offsets_point_into_the_documents(predictor):
    claims = ["Soup costs 4 euros.", "The bridge was built in 1911."]
    for claim, result, document_index in zip(claims, predictor.verify_claims(claims, DOCUMENTS), [0, 2], strict=True):
        assert list(result) == ["claim", "prediction", "support", "evidence"]
        assert (result["claim"], result["prediction"]) == (claim, "entailment") and 0.5 < result["support"] <= 1
        (evidence,) = result["evidence"]
        assert evidence["document_index"] == document_index
        assert DOCUMENTS[document_index][evidence["start"] : evidence["end"]] == evidence["text"] == claim
        assert evidence["scores"] == pytest.approx(predictor.predict([(claim, claim)])[0]["scores"], abs=1e-4)


@pytest.mark.parametrize(
    "claim",
    ["The bridge was built in 1974.", "The bridge was not built in 1911.", "Tom Clark repaired the roof."],
)
def test_word_overlap_does_not_support_a_changed_fact(claim, predictor):
    (result,) = predictor.verify_claims(claim, DOCUMENTS)
    assert result["prediction"] != "entailment" and result["support"] < 0.5 and result["evidence"]


def test_unrelated_claim_is_neutral_without_evidence(predictor):
    (result,) = predictor.verify_claims("A cat sleeps on the sofa.", DOCUMENTS)
    assert (result["prediction"], result["evidence"]) == ("neutral", [])


def test_answer_has_the_result_of_its_least_supported_sentence(predictor):
    sentences = ["Soup costs 4 euros.", "The bridge was built in 1974."]
    parts = predictor.verify_claims(" ".join(sentences), DOCUMENTS, split_claims=True)
    assert [(part["claim"], part["support"] > 0.5) for part in parts] == [(sentences[0], True), (sentences[1], False)]
    (result,) = predictor.verify_claims(" ".join(sentences), DOCUMENTS)
    assert result["support"] < 0.5 and result["prediction"] == parts[1]["prediction"]
    assert [item["document_index"] for item in result["evidence"]] == [2, 0]


def test_threshold_sets_the_verification_prediction(predictor):
    claims = ["Soup costs 4 euros.", "The bridge was built in 1974."]
    assert {result["prediction"] for result in predictor.verify_claims(claims, DOCUMENTS, threshold=0)} == {
        "entailment"
    }
    assert predictor.verify_claims(claims, DOCUMENTS, threshold=1)[0]["prediction"] == "neutral"


@pytest.mark.parametrize("documents", [[], "", [" \n", "\u200b", "..."]])
def test_empty_documents_support_nothing(documents, predictor):
    expected = {"claim": "A dog runs.", "prediction": "neutral", "support": 0, "evidence": []}
    assert predictor.verify_claims(["A dog runs."], documents) == [expected]


def test_claim_without_words_is_not_supported(predictor):
    assert predictor.verify_claims("???", DOCUMENTS)[0]["support"] == 0


def test_two_sentences_are_evidence_together():
    (result,) = verify_with_scorer(make_scorer()[0], "Anna plays cello.", "It rained. Anna is here. She plays cello.")
    assert [item["text"] for item in result["evidence"]] == ["Anna is here.", "She plays cello."]


def test_long_document_adds_no_model_work():
    scorer, calls = make_scorer()
    filler, claim = "The weather stayed mild all week long. " * 13_000, "The key lies under the mat."
    (result,) = verify_with_scorer(scorer, claim, f"{filler}{claim} {filler}")
    assert result["prediction"] == "entailment" and result["evidence"][0]["start"] == len(filler)
    (pairs,) = calls
    assert len(pairs) <= 7 and max(len(premise) for premise, _ in pairs) <= 1400


def test_premises_are_shortened_to_the_token_limit():
    scorer, _ = make_scorer(max_pair_length=70)
    claim = "Anna Berg repaired the roof. Soup costs 4 euros. The bridge was built in 1911. The river is not deep."
    assert verify_with_scorer(scorer, claim, DOCUMENTS)[0]["prediction"] == "entailment"


@pytest.mark.parametrize(
    "labels, negative",
    [(["CONTRADICTION", "ENTAILMENT", "NEUTRAL"], "NEUTRAL"), (["not_entailment", "entailment"], "not_entailment")],
)
def test_verification_finds_labels_by_name(labels, negative):
    results = verify_with_scorer(make_scorer(labels)[0], ["Soup costs 4 euros.", "Seven cats sleep."], DOCUMENTS)
    assert [result["prediction"] for result in results] == [labels[1], negative]


def test_single_label_scores_sum_to_one_and_ignore_other_texts(predictor):
    texts, labels = ["The striker scored two goals.", "Fry the onions in butter."], ["cooking", "sports", "cooking"]
    results = predictor.classify_texts(pd.Series(texts), labels)
    assert [result["prediction"] for result in results] == ["sports", "cooking"]
    assert list(results[0]["scores"]) == ["cooking", "sports"]
    assert sum(results[0]["scores"].values()) == pytest.approx(1)
    assert predictor.classify_texts(texts[0], labels)[0]["scores"] == pytest.approx(results[0]["scores"], abs=1e-4)
    assert predictor.classify_texts(texts[0], ["art"]) == [{"prediction": "art", "scores": {"art": 1}}]


def test_multi_label_uses_descriptions_and_the_threshold():
    scorer, calls = make_scorer()
    labels = {"pets": "dogs", "red_car": None, "boats": ""}
    classifier = ZeroShotClassifier(scorer, labels, "It is {}.", multi_label=True)
    first, second = classifier.classify(["Dogs chase a red car.", "Nothing."], ["a", "b"])
    assert first["prediction"] == ["pets", "red_car"] and second["prediction"] == []
    assert first["scores"]["boats"] == pytest.approx(0.099)
    assert first["scores"]["pets"] == first["scores"]["red_car"] > 0.999  # word overlap raises the model's 0.99
    (pairs,) = calls
    assert [hypothesis for _, hypothesis in pairs[:3]] == ["It is dogs.", "It is red car.", "It is boats."]
    classifier = ZeroShotClassifier(scorer, labels, "It is {}.", multi_label=True, threshold=0.05)
    assert classifier.classify(["Boats."], ["a"])[0]["prediction"] == ["boats", "pets"]


def test_chunks_do_not_change_classifications(monkeypatch):
    scorer, calls = make_scorer()
    classifier, texts = ZeroShotClassifier(scorer, ["dogs", "cats"]), ["Dogs bark.", "Cats purr.", "Dogs run."]
    expected = classifier.classify(texts, texts)
    monkeypatch.setattr(scoring, "CHARACTERS_PER_CALL", 1)
    assert classifier.classify(texts, texts) == expected and list(map(len, calls)) == [6, 2, 2, 2]


def test_ranking_is_sorted_and_stable():
    ranker = CandidateRanker(make_scorer()[0], ["red cat", "dog", "cat", "dog"], top_k=3)
    (ranking,) = ranker.iter_rankings(["A dog."], ["query"])
    assert [(item["index"], item["text"]) for item in ranking] == [(1, "dog"), (3, "dog"), (2, "cat")]


def test_nli_model_ranks_a_longer_answer_first(predictor):
    answers = ["We ship worldwide.", "To reset your password, open the settings page and follow the link we email you."]
    assert predictor.rank_candidates("How do I reset my password?", answers)[0]["index"] == 1


def test_positive_label_selects_the_models_score(predictor):
    query, candidates = "A dog runs.", ["No dog runs.", "An animal moves."]
    scores = predictor.scores([(query, candidate) for candidate in candidates])
    best, _ = predictor.rank_candidates(query, candidates, top_k=5, positive_label="entailment")
    assert best == {"index": 1, "text": candidates[1], "score": pytest.approx(scores[1, 0])}
    assert predictor.rank_candidates(query, candidates, 1, positive_label="contradiction")[0]["index"] == 0
    assert len(predictor.rank_candidates(query, candidates[:1])) == 1


def test_empty_lists_give_empty_results(predictor):
    assert predictor.verify_claims([], DOCUMENTS) == []
    assert predictor.classify_texts([], ["a"]) == []
    assert predictor.rank_candidates("A dog runs.", []) == []


@pytest.mark.parametrize(
    "labels, expected",
    [
        (["contradiction", "Entailment", "neutral"], 1),
        (["LABEL_0", "LABEL_1"], 1),
        (["paraphrase", "not_paraphrase"], 0),
        (["no", "yes"], 1),
        (["score"], 0),
        (["ham", "spam"], None),
        (["0", "1", "2"], None),
    ],
)
def test_positive_label_is_found_by_name(labels, expected):
    assert find_positive_index(labels) == expected


@pytest.mark.parametrize(
    "job",
    [ClaimVerifier, lambda scorer: ZeroShotClassifier(scorer, ["a"]), lambda scorer: CandidateRanker(scorer, ["a"])],
)
def test_model_without_the_required_label_is_rejected(job):
    with pytest.raises(InputError, match="ham, spam"):
        job(make_scorer(["ham", "spam"])[0])


@pytest.mark.parametrize(
    "method, arguments, options, message",
    [
        ("verify_claims", (["a", " "], "b"), {}, r"claims\[1\] is empty"),
        ("verify_claims", ("a", [None]), {}, r"documents\[0\] is None"),
        ("verify_claims", ("a", {"title": "b"}), {}, "documents has the type dict"),
        ("verify_claims", ("a", "\ud800"), {}, "surrogate"),
        ("verify_claims", ("a", "b"), {"threshold": 50}, "threshold is 50"),
        ("classify_texts", ("a", []), {}, "labels is empty"),
        ("classify_texts", ("a", "x,y"), {}, "must be a list"),
        ("classify_texts", (pd.DataFrame({"text": ["a"]}), ["x"]), {}, "texts has the type DataFrame"),
        ("classify_texts", ("a", ["x"], "About {label}."), {}, "template is"),
        ("classify_texts", ("a", ["x"]), {"threshold": 0.5}, "only with multi_label"),
        ("classify_texts", (["a", "dog " * 9000], ["x"]), {}, r"texts\[1\].*tokens"),
        ("rank_candidates", ("", ["a"]), {}, "query is empty"),
        ("rank_candidates", (["a"], ["a"]), {}, "must be a string"),
        ("rank_candidates", ("a", ["a"], 0), {}, "top_k is 0"),
    ],
)
def test_invalid_arguments_are_named(method, arguments, options, message, predictor):
    with pytest.raises(InputError, match=message):
        getattr(predictor, method)(*arguments, **options)


def test_jobs_work_with_a_hub_transformer(require_hub):
    predictor = Predictor("cross-encoder/nli-deberta-v3-xsmall")
    digits = "Soup " + " ".join(f"{index % 7},{index % 3};" for index in range(400))  # over 512 tokens in a context
    assert predictor.verify_claims("Soup costs 4 euros.", [digits, *DOCUMENTS])[0]["prediction"] == "entailment"
    assert predictor.classify_texts("I loved it.", ["negative", "positive"])[0]["prediction"] == "positive"
    assert predictor.rank_candidates("A dog runs.", ["A cat sleeps.", "An animal moves."])[0]["index"] == 1
