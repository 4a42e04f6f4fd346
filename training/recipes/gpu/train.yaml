# A model of the bundled size from the pairs of gpu/pairs.yaml. It has not been run at this size, nor tuned.
augmented_dir: runs/gpu-pairs
kind_weights: [labelled=3]
validation_file: [data/snli/dev.jsonl, data/mnli/dev_matched.jsonl]
embeddings: sentence-transformers/all-MiniLM-L6-v2

embedding_size: 192
hidden_size: 144  # at 160, it is no longer 40 times as fast as DeBERTa-v3-xsmall
word_shortcut: true
dropout: 0

per_device_train_batch_size: 2048  # divide it by the number of devices
per_device_eval_batch_size: 1024
dataloader_num_workers: 4
max_steps: 40000
learning_rate: 4e-3
embedding_learning_rate: 1e-2
adam_beta2: 0.99
weight_decay: 0.03
max_grad_norm: 1
warmup_steps: 300
# Constant, and then falling in a line to zero over the last 70% of the run.
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 0.7, decay_type: linear}
save_strategy: steps
save_steps: 0.125
load_best_model_at_end: false
fp16: true
cuda_graphs: true
save_dtype: float16

license: apache-2.0
language: en
card_datasets: [stanfordnlp/snli, nyu-mll/multi_nli, fever/fever, alisawuffles/WANLI]
