"""Our own example pairs, for cards and the demo. Rows of a training file may be private."""

from tokenizers import Tokenizer

from .encoding import Pair

ENGLISH = [
    ("A man is playing a guitar on a stage.", "A man is making music."),
    ("Two children are walking home.", "The children are late for dinner."),
    ("A dog runs on the beach.", "The dog is asleep."),
]
CHINESE = [("一个男人在台上唱歌", "有人在表演"), ("两个孩子正在回家", "孩子们已经睡着了")]


def select_examples(tokenizer: Tokenizer) -> list[Pair]:
    """Returns the examples of the language for which `tokenizer` has fewer unknown tokens."""

    def compute_coverage(pairs: list[Pair]) -> float:
        tokens = [token for pair in pairs for token in tokenizer.encode(*pair, add_special_tokens=False).tokens]
        return sum(token not in ("[UNK]", "<unk>") for token in tokens) / len(tokens)

    return max(ENGLISH, CHINESE, key=compute_coverage)
