"""The Trainer of `esim train`: batches by length and token budget, and a separate update rule for word vectors."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader, Sampler
from transformers import PreTrainedTokenizerBase
from transformers.trainer_utils import EvalLoopOutput
from transformers.training_args import OptimizerNames

from ..errors import InputError, reraise_as_input_error
from ..model.modeling_esim import ESIMForSequenceClassification
from .arguments import ESIMTrainingArguments
from .atomic_trainer import AtomicCheckpointTrainer
from .callbacks import HalveLearningRateCallback, StopEarlyCallback
from .cuda_graphs import GraphedSteps
from .dataset import PairDataset
from .optimizer import RowwiseAdamW, clip_gradients
from .sampler import LengthSampler

# The default of --max_tokens_per_pass is this many times the batch size.
DEFAULT_TOKENS_PER_PAIR = 512
# Plain Adam's momentum moves a rare word for several steps after each use. A row-wise update has one step for that.
ROWWISE_RATE_FACTOR = 3
# The parser learns from fewer rows, and is still far from its best at the classifier's rate.
PARSER_RATE_FACTOR = 3


class ESIMTrainer(AtomicCheckpointTrainer):
    processing_class: PreTrainedTokenizerBase

    def __init__(self, model: ESIMForSequenceClassification, args: ESIMTrainingArguments, **kwargs: Any) -> None:
        self.rowwise = args.embedding_optim == "rowwise"
        if self.rowwise and args.optim not in (OptimizerNames.ADAMW_TORCH, OptimizerNames.ADAMW_TORCH_FUSED):
            problem = f"--embedding_optim rowwise requires an AdamW --optim, got {OptimizerNames(args.optim).value}"
            raise InputError(f"{problem}. Add --embedding_optim dense.")
        self.embeddings = model.esim.embeddings
        self.embeddings.sparse = self.rowwise and args.device.type == "cpu"
        kwargs["train_dataset"].pads_to_buckets = args.device.type != "cpu"
        with reraise_as_input_error("Cannot set up the Trainer"):
            super().__init__(model, args, **kwargs)
        self.label_smoother = None  # the model's loss function smooths the labels
        if args.max_halvings:
            self.add_callback(HalveLearningRateCallback(args.max_halvings, self._load_best_model))
        if args.early_stopping_patience:
            self.add_callback(StopEarlyCallback(args.early_stopping_patience))
        self.validation_outputs: dict[int, EvalLoopOutput] = {}  # by step: those of the best and the last evaluation
        self.flops_per_token = 6 * model.num_parameters(exclude_embeddings=True)
        # A graph cannot hold a tree's control flow, the hooks of distributed training, or a call to the allocator.
        is_plain_step = args.world_size == 1 and not args.torch_empty_cache_steps
        can_capture = args.device.type == "cuda" and model.config.variant == "sequential" and is_plain_step
        self.graphed_steps = GraphedSteps(model.parameters()) if args.cuda_graphs and can_capture else None

    def training_step(self, model: nn.Module, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Tensor:
        """The gradients of micro-batches add up to those of their batch, since the loss is a mean over pairs."""
        if "micro_batches" in inputs:
            losses = []
            for batch in inputs["micro_batches"]:
                share = torch.full((), len(batch["labels"]) / len(inputs["order"]), device=self.args.device)
                # Processes differ in their number of micro-batches, so only the last one may exchange gradients.
                with nullcontext() if batch is inputs["micro_batches"][-1] else self.accelerator.no_sync(model):
                    losses.append(self.training_step(model, {**batch, "loss_weight": share}))
            return torch.stack(losses).sum()
        step = partial(super().training_step, model, num_items_in_batch=num_items_in_batch)
        if self.graphed_steps is None:
            return step(inputs)
        return self.graphed_steps.run_step(step, inputs, key=self.current_gradient_accumulation_steps)

    def compute_loss(self, model: nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        weight = inputs.pop("loss_weight", None)
        loss = super().compute_loss(model, inputs, *args, **kwargs)
        return loss if weight is None else loss * weight

    def prediction_step(self, model: nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if "micro_batches" not in inputs:
            return super().prediction_step(model, inputs, *args, **kwargs)
        outputs = [self.prediction_step(model, batch, *args, **kwargs) for batch in inputs["micro_batches"]]
        losses, logits, labels = zip(*outputs, strict=True)
        order = inputs["order"].argsort()
        loss = sum(loss * len(part) for loss, part in zip(losses, labels, strict=True)) / len(order)
        return loss, torch.cat(logits)[order], torch.cat(labels)[order]

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> EvalLoopOutput:
        output = super().evaluation_loop(*args, **kwargs)
        if self.is_in_train:
            best_outputs = {
                step: old for step, old in self.validation_outputs.items() if step == self.state.best_global_step
            }
            self.validation_outputs = {**best_outputs, self.state.global_step: output}
        return output

    def get_final_validation_output(self) -> EvalLoopOutput | None:
        """After training, the evaluation of the weights that the model has now, if this process ran it in fp32."""
        if self.args.bf16 or self.args.fp16 or (self.args.max_halvings and not self.args.load_best_model_at_end):
            return None
        has_best = self.args.load_best_model_at_end and self.state.best_model_checkpoint
        return self.validation_outputs.get((has_best and self.state.best_global_step) or self.state.global_step)

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        """Trainer's estimate, without counting the parameters in every step."""
        return self.flops_per_token * inputs["input_ids"].numel()

    @reraise_as_input_error("Cannot set up the optimizer from --optim and --optim_args")
    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            assert self.model is not None
            decay_names, embedding_matrix = self.get_decay_parameter_names(self.model), self.embeddings.weight
            weights = {name: weight for name, weight in self.model.named_parameters() if weight is not embedding_matrix}
            rate = self.args.embedding_learning_rate
            if rate is None:
                rate = self.args.learning_rate * (ROWWISE_RATE_FACTOR if self.rowwise else 1)
            parser = [weights.pop(name) for name in list(weights) if ".parser." in name]
            groups: list[dict[str, Any]] = [
                {"params": [weights[name] for name in weights if name in decay_names]},
                {"params": [weights[name] for name in weights if name not in decay_names], "weight_decay": 0.0},
                {"params": [embedding_matrix], "lr": rate, "rowwise": self.rowwise},
            ]
            if parser:
                groups.append({"params": parser, "lr": self.args.learning_rate * PARSER_RATE_FACTOR})
            optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args)
            optimizer_class = RowwiseAdamW if self.rowwise else optimizer_class
            self.optimizer = optimizer_class(
                [{"weight_decay": self.args.weight_decay, **group} for group in groups], **options
            )
        return self.optimizer

    @reraise_as_input_error("Cannot set up the schedule from --lr_scheduler_type and --lr_scheduler_kwargs")
    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> LRScheduler:
        """As with `warmup_steps`, a `num_decay_steps` below 1 is a share of the run, so a recipe fits any data."""
        options = self.args.lr_scheduler_kwargs
        if isinstance(options, dict) and 0 < options.get("num_decay_steps", 0) < 1:
            options["num_decay_steps"] = round(options["num_decay_steps"] * num_training_steps)
        return super().create_scheduler(num_training_steps, optimizer)

    def get_train_dataloader(self) -> DataLoader:
        args, dataset = self.args, self.train_dataset
        assert isinstance(dataset, PairDataset)
        dataset.max_token_count = args.max_tokens_per_pass or DEFAULT_TOKENS_PER_PAIR * args.train_batch_size
        if args.train_sampling_strategy != "group_by_length":
            return super().get_train_dataloader()
        sampler = LengthSampler(dataset.get_sort_keys(), self.get_total_train_batch_size(args), args.shuffling_seed)
        return self._create_dataloader(dataset, args.train_batch_size, sampler)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> DataLoader:
        return self.get_test_dataloader(self.eval_dataset if eval_dataset is None else eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> DataLoader:
        """In file order. Under group_by_length, Trainer would shuffle."""
        args = self.args
        test_dataset.max_token_count = args.max_tokens_per_pass or DEFAULT_TOKENS_PER_PAIR * args.eval_batch_size
        return self._create_dataloader(test_dataset, args.eval_batch_size, None)

    def _create_dataloader(self, dataset: PairDataset, batch_size: int, sampler: Sampler | None) -> DataLoader:
        names = ("num_workers", "pin_memory", "multiprocessing_context", "prefetch_factor")
        options = {name: getattr(self.args, f"dataloader_{name}") for name in names}
        return self.accelerator.prepare(
            DataLoader(dataset, batch_size, sampler=sampler, collate_fn=dataset.collate, **options)
        )

    def _clip_grad_norm(self, model: nn.Module) -> Tensor:
        if self.embeddings.sparse:
            return clip_gradients(model.parameters(), self.args.max_grad_norm)
        return super()._clip_grad_norm(model)

    def _get_grad_norm(self, model: nn.Module, grad_norm: Tensor | None = None) -> Tensor:
        if self.embeddings.sparse and grad_norm is None:
            return clip_gradients(model.parameters(), torch.inf)
        return super()._get_grad_norm(model, grad_norm)
