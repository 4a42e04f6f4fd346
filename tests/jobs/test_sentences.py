import pytest

from modeling_esim.jobs.sentences import MAX_SENTENCE_LENGTH, split_sentences


@pytest.mark.parametrize(
    "sentences, separator",
    [
        (["Dr. Smith paid $3.50 in the U.S. last year.", "He left."], " "),
        (["Café 😀 opened.", "It closed.", "你好。", "再见。"], "  "),
        (["the dog ran.", "the cat sat."], " "),
        (["Anna: are we still on for dinner on Friday evening", "Bob: yes"], "\n"),
        (["Returns", "- within thirty days of the delivery of the parcel", "- unused"], "\r\n"),
        (["This sentence was wrapped by an editor at a fixed\r\nwidth.", "This one was not."], " "),
        (["A heading that is longer than forty characters", "The text."], "\n\n"),
    ],
)
def test_offsets_select_the_sentences(sentences, separator):
    text = f" {separator.join(sentences)}\n"
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_list_numbers_and_rules_are_not_sentences():
    text = "1. Open it.\n2. Close it.\n-----\n\u200b\nHow many? 42. Yes."
    assert [text[start:end] for start, end in split_sentences(text)] == [
        "Open it.",
        "Close it.",
        "How many?",
        "42.",
        "Yes.",
    ]


@pytest.mark.parametrize("unit", ["x", "word ", '"Hi. There" ', "(Go on. ", "Dr. ", "a long line " * 4 + "\n", "好"])
def test_sentences_are_bounded_and_lose_no_text(unit):
    text = unit * 2000
    spans = split_sentences(text)
    assert max(end - start for start, end in spans) <= MAX_SENTENCE_LENGTH
    assert [*filter(str.isalnum, "".join(text[start:end] for start, end in spans))] == [*filter(str.isalnum, text)]


def test_distant_quotation_marks_do_not_merge_sentences():
    text = 'He said "stop. ' + "The dog ran home. " * 500 + 'Then" it ended.'
    assert len(split_sentences(text)) > 450
