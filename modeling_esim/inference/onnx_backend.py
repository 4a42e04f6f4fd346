"""Runs a checkpoint or an export in ONNX Runtime, without torch or transformers."""

import json
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from ..constants import ONNX_FILE
from ..data.encoding import EncodedPairs
from ..errors import reraise_as_input_error
from .batching import ONNX_COMPARER, ONNX_ENCODER, map_in_threads, plan_batches, restore_order
from .checkpoint import Checkpoint, read_tokenizer
from .graphs import EMBEDDINGS, TEMPERATURE
from .model_info import ModelInfo
from .onnx_session import Session, get_thread_count
from .sentence_index import SentenceIndex

EncodedSentences = dict[int, np.ndarray]  # from a sentence's id to its states, [length, 2 * hidden_size]


class CheckpointBackend:
    """Encodes each distinct sentence once, and then compares the pairs."""

    def __init__(self, checkpoint: Checkpoint, *, int8: bool) -> None:
        config, graphs = checkpoint.config, checkpoint.graphs
        weights = {**checkpoint.weights, TEMPERATURE: np.array(config.get("temperature", 1), np.float32)}

        def create_session(graph_name: str, tensor_names: list[str]) -> Session:
            tensors = [weights[name] for name in tensor_names]
            return Session(graphs.bind_weights(graph_name, config["hidden_size"], tensors, int8=int8))

        self.info, self.tokenizer, self.embeddings = checkpoint.info, checkpoint.tokenizer, weights[EMBEDDINGS]
        self.checkpoint = checkpoint
        self.encoders = [create_session("encoder", names) for names in graphs.get_encoder_tensor_names(config)]
        self.comparer = create_session("comparer", graphs.weight_names["comparer"])
        self.compute_logits(EncodedPairs.encode(self.tokenizer, [("", "")]))  # raises if a weight has a wrong shape

    def compute_logits(self, pairs: EncodedPairs) -> np.ndarray:
        if len(pairs) == len(self.encoders) == 1 and len(pairs.ids) <= ONNX_ENCODER.overhead_tokens:
            return self._score_short_pair(pairs)
        sentences, thread_count = SentenceIndex(pairs, share_encoder=len(self.encoders) == 1), get_thread_count()
        tasks = sentences.plan_tasks(thread_count)
        shared = self._encode(sentences, sentences.find_shared_sentences(tasks), thread_count) if len(tasks) > 1 else {}

        def run_task(pair_indices: np.ndarray) -> np.ndarray:
            pair_ids = sentences.pair_ids[:, pair_indices]
            own_ids = np.array(sorted(set(pair_ids.ravel().tolist()).difference(shared)), int)
            encoded = shared | self._encode(sentences, own_ids, thread_count=1)
            batches = plan_batches(sentences.lengths[pair_ids], ONNX_COMPARER)
            return restore_order(batches, [self._compare(sentences, encoded, pair_ids[:, batch]) for batch in batches])

        return restore_order(tasks, map_in_threads(run_task, tasks, thread_count))

    def _score_short_pair(self, pair: EncodedPairs) -> np.ndarray:
        """Skips the planning, which would take a sixth of the time."""
        ids, split_index = pair.ids, len(pair.ids) - np.count_nonzero(pair.type_ids)
        embeddings = self.embeddings[np.concatenate([ids[:split_index], ids[:1], ids[split_index:]])]
        lengths = np.array([split_index, len(embeddings) - split_index])
        encoded = self.encoders[0].run(embeddings=embeddings, token_indices=np.arange(len(embeddings)), lengths=lengths)
        return self.comparer.run(
            embeddings=embeddings, encoded=encoded, premise_lengths=lengths[:1], hypothesis_lengths=lengths[1:]
        )

    def _encode(self, sentences: SentenceIndex, sentence_ids: np.ndarray, thread_count: int) -> EncodedSentences:
        def encode_batch(ids: np.ndarray) -> EncodedSentences:
            id_list, lengths = ids.tolist(), sentences.lengths[ids]
            token_ids, token_indices = np.unique(sentences.get_token_ids(id_list), return_inverse=True)
            encoder = self.encoders[sentences.encoder_indices[ids[0]]]
            states = encoder.run(embeddings=self.embeddings[token_ids], token_indices=token_indices, lengths=lengths)
            bounds = pairwise(accumulate(lengths.tolist(), initial=0))
            return {index: states[start:end] for index, (start, end) in zip(id_list, bounds, strict=True)}

        batches = []
        for encoder_index in range(len(self.encoders)):
            if len(ids := sentence_ids[sentences.encoder_indices[sentence_ids] == encoder_index]):
                batches += [ids[batch] for batch in plan_batches(sentences.lengths[None, ids], ONNX_ENCODER)]
        results = map_in_threads(encode_batch, batches, thread_count)
        return {index: states for result in results for index, states in result.items()}

    def _compare(self, sentences: SentenceIndex, encoded: EncodedSentences, pair_ids: np.ndarray) -> np.ndarray:
        ids, (premise_lengths, hypothesis_lengths) = pair_ids.ravel().tolist(), sentences.lengths[pair_ids]
        return self.comparer.run(
            embeddings=self.embeddings[sentences.get_token_ids(ids)],
            encoded=np.concatenate([encoded[index] for index in ids]),
            premise_lengths=premise_lengths,
            hypothesis_lengths=hypothesis_lengths,
        )


class ExportBackend:
    """Runs the single graph in a directory that `esim export` wrote, in this or any earlier release."""

    def __init__(self, directory: Path) -> None:
        with reraise_as_input_error(f"{directory} is not a complete output directory of esim export"):
            config = json.loads((directory / "config.json").read_bytes())
            self.info = replace(ModelInfo.from_config(config, "onnx"), has_alignments=False)
            self.tokenizer = read_tokenizer(directory / "tokenizer.json")
            self.session = Session((directory / ONNX_FILE).read_bytes())

    def compute_logits(self, pairs: EncodedPairs) -> np.ndarray:
        def run_batch(indices: np.ndarray) -> np.ndarray:
            return self.session.run(**pairs.collate(indices, self.info.pad_token_id))

        batches = plan_batches(pairs.get_sentence_lengths(), ONNX_COMPARER)
        return restore_order(batches, map_in_threads(run_batch, batches, get_thread_count()))
