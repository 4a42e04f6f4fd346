"""A bidirectional LSTM over `PackedSequences`. It selects the fastest implementation for the batch and the device."""

from itertools import groupby

import torch
from torch import Tensor, nn

from .matmul import get_matmul_dtype, is_exporting, linear, round_up_to_bucket
from .packed_sequences import PackedSequences, gather_rows
from .scan import scan_bilstm
from .schedule import StepSchedule, round_to_bucket_sizes, round_to_two_sizes

# On a CPU, use `torch.lstm` up to this many sequences and multiply-accumulates per time step. Below both thresholds,
# computing padding and duplicates costs less than the Python overhead of `scan_bilstm`.
FUSED_MAX_SEQUENCES, FUSED_MAX_MACS_PER_STEP = 32, 16_000_000
# Up to this many padded tokens, a schedule that skips padding and duplicates costs more to build than it saves.
PADDED_MAX_TOKENS = 512


class BiLSTM(nn.Module):
    """The first dimension of each parameter is the direction. Unlike in `nn.LSTM`, each gate has one bias."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.input_size, self.hidden_size = input_size, hidden_size
        self.weight_ih = nn.Parameter(torch.empty(2, 4 * hidden_size, input_size))
        self.weight_hh = nn.Parameter(torch.empty(2, 4 * hidden_size, hidden_size))
        self.bias = nn.Parameter(torch.empty(2, 4 * hidden_size))

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"

    def forward(self, inputs: Tensor, sequences: PackedSequences, token_ids: Tensor | None = None) -> Tensor:
        """`[rows, input_size]` to `[rows, 2 * hidden_size]`.

        Pass `token_ids` only if they determine `inputs`. Duplicate tokens and sequences are then computed once.
        """
        if is_exporting():
            return self._forward_padded(inputs, sequences)
        # Dropout makes the inputs of equal tokens differ, and attribution requires a gradient for each occurrence.
        if self.training or torch.is_grad_enabled():
            token_ids = None
        count, macs_per_token = len(sequences.lengths), self.weight_ih.numel() + self.weight_hh.numel()
        if inputs.is_cpu and count > min(FUSED_MAX_SEQUENCES, FUSED_MAX_MACS_PER_STEP // macs_per_token):
            states = self._forward_scan(inputs, sequences, token_ids)
        elif inputs.is_cpu and count * sequences.max_length > PADDED_MAX_TOKENS:
            states = self._forward_fused(inputs, StepSchedule.from_sequences(sequences, token_ids, round_to_two_sizes))
        else:
            states = self._forward_fused(inputs, StepSchedule.from_max_lengths(sequences))
        return states.to(inputs.dtype)

    def _forward_padded(self, inputs: Tensor, sequences: PackedSequences) -> Tensor:
        """One kernel call for each direction, with no branch on a size or a value, as `torch.export` requires."""
        steps, last = sequences.steps[:, None], sequences.lengths - 1
        count, states = last.shape[0], []
        zeros = inputs.new_zeros(1, count, self.hidden_size)
        input_positions = (torch.minimum(steps, last), (last - steps).clamp(min=0))
        for direction, row_steps in enumerate((sequences.positions, sequences.reverse_positions)):
            padded = gather_rows(inputs, sequences.offsets + input_positions[direction])
            padded = self._run_kernel(padded, zeros, zeros, self._get_kernel_weights(direction, inputs.dtype))[0]
            states.append(gather_rows(padded.flatten(0, 1), row_steps * count + sequences.sequence_ids))
        return torch.cat(states, dim=1)

    def _forward_scan(self, inputs: Tensor, sequences: PackedSequences, token_ids: Tensor | None) -> Tensor:
        schedule = StepSchedule.from_sequences(sequences, token_ids, round_to_bucket_sizes)
        input_indices = schedule.input_indices
        if token_ids is not None:  # keep one row for each distinct token
            unique_ids, inverse = token_ids.unique(return_inverse=True)
            unique_rows = inverse.new_zeros(round_up_to_bucket(unique_ids.shape[0]))
            inputs = gather_rows(inputs, unique_rows.scatter(0, inverse, torch.arange(inverse.shape[0])))
            input_indices = gather_rows(inverse, input_indices)
        states = self._project_and_scan(inputs, input_indices, schedule.batch_sizes)
        return gather_rows(states.flatten(0, 1), schedule.output_indices).flatten(1)

    def _project_and_scan(self, inputs: Tensor, input_indices: Tensor, batch_sizes: Tensor) -> Tensor:
        """Projects all inputs with one matmul for each direction, so that the loop computes only the recurrence."""
        directions = zip(input_indices, self.weight_ih, self.bias, strict=True)
        if len(inputs) < 0.9 * input_indices.shape[1]:
            projected = [gather_rows(linear(inputs, weight, bias), indices) for indices, weight, bias in directions]
        else:  # few rows repeat, and inputs are cheaper to gather than their larger projections
            projected = [linear(gather_rows(inputs, indices), weight, bias) for indices, weight, bias in directions]
        return scan_bilstm(projected[0], projected[1], self.weight_hh, batch_sizes.tolist())

    def _forward_fused(self, inputs: Tensor, schedule: StepSchedule) -> Tensor:
        """Calls the unidirectional cuDNN or oneDNN kernel on each run of time steps with the same batch size.

        The backward direction reads each sequence reversed within its length. Padding therefore follows the real
        tokens in both directions, and cannot affect their states.
        """
        runs = [(size, size * len(list(steps))) for size, steps in groupby(schedule.batch_sizes.tolist())]
        entry_counts = [entry_count for _, entry_count in runs]
        padding_count = schedule.input_indices.shape[1] - sum(entry_counts)
        inputs, states = inputs.to(get_matmul_dtype(inputs)), []
        for direction, indices in enumerate(schedule.input_indices):
            weights = self._get_kernel_weights(direction, inputs.dtype)
            state = cell = inputs.new_zeros(1, runs[0][0], self.hidden_size)
            for (size, _), run_indices in zip(runs, indices.split([*entry_counts, padding_count]), strict=False):
                run_inputs = gather_rows(inputs, run_indices.view(-1, size))
                run_states, state, cell = self._run_kernel(run_inputs, state[:, :size], cell[:, :size], weights)
                states.append(run_states.flatten(0, 1))
            states.append(inputs.new_zeros(padding_count, self.hidden_size))
        return gather_rows(torch.cat(states), schedule.output_indices).flatten(1)

    @staticmethod
    def _run_kernel(inputs: Tensor, state: Tensor, cell: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        """From `inputs` `[steps, sequences, input_size]` to all states, the final state and the final cell."""
        with torch.autocast(inputs.device.type, enabled=False):
            return torch.lstm(
                inputs,
                (state, cell),
                weights,
                has_biases=True,
                num_layers=1,
                dropout=0.0,
                train=torch.is_grad_enabled(),
                bidirectional=False,
                batch_first=False,
            )

    def _get_kernel_weights(self, direction: int, dtype: torch.dtype) -> list[Tensor]:
        bias = self.bias[direction]
        weights = [self.weight_ih[direction], self.weight_hh[direction], bias, torch.zeros_like(bias)]
        if bias.is_cpu:
            return [weight.to(dtype) for weight in weights]
        # cuDNN requires one contiguous buffer. It is a copy, because safetensors rejects parameters that share storage.
        buffer = torch.cat([weight.flatten() for weight in weights]).to(dtype)
        chunks = buffer.split([weight.numel() for weight in weights])
        return [chunk.view_as(weight) for chunk, weight in zip(chunks, weights, strict=True)]
