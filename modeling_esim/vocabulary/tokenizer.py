"""Builds tokenizers for `[CLS] premise [SEP] hypothesis [SEP]`."""

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from ..data.encoding import disable_padding_and_truncation
from ..model.configuration_esim import ESIMConfig

PAD, UNK, CLS, SEP = "[PAD]", "[UNK]", "[CLS]", "[SEP]"

_LETTER = r"[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
# Words as in the Penn Treebank and SNLI's parses. Scripts that have no spaces are split into characters.
_WORD = "|".join(
    [
        rf"{_LETTER}+(?=(?i:n't)\b)",
        r"(?i:n't|'(?:s|re|ve|ll|d|m))\b",
        r"\d+(?:[.,:]\d+)+",
        rf"{_LETTER}+(?:-{_LETTER}+)*",
        r"\S",
    ]
)


def create_empty_tokenizer(*, lowercase: bool) -> Tokenizer:
    """A WordPiece tokenizer whose vocabulary has only the special tokens."""
    special_tokens = [PAD, UNK, CLS, SEP]
    tokenizer = Tokenizer(models.WordPiece({token: i for i, token in enumerate(special_tokens)}, unk_token=UNK))
    tokenizer.add_special_tokens(special_tokens)
    steps = [normalizers.NFKC(), normalizers.Replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")]
    tokenizer.normalizer = normalizers.Sequence([*steps, normalizers.Lowercase()] if lowercase else steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True)
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def build_pair_tokenizer(tokenizer: Tokenizer, unk_token: str | None) -> PreTrainedTokenizerFast:
    """Adds BERT's special tokens and pair template to `tokenizer`. Missing special tokens get the next free ids."""
    # Strip the spaces around a literal [SEP], so that "a [SEP] b" encodes like the pair ("a", "b").
    tokenizer.add_special_tokens([PAD, CLS, AddedToken(SEP, lstrip=True, rstrip=True, normalized=False)])
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{CLS} $A {SEP}",
        pair=f"{CLS} $A {SEP} $B:1 {SEP}:1",
        special_tokens=[(token, tokenizer.token_to_id(token)) for token in (CLS, SEP)],
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=disable_padding_and_truncation(tokenizer),
        model_max_length=ESIMConfig.max_pair_length,
        pad_token=PAD,
        unk_token=unk_token,
        cls_token=CLS,
        sep_token=SEP,
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
    )
