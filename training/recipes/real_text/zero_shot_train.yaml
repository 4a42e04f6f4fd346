# Stage 6 of the bundled model: stage 4 goes on with the pairs of stage 5.
model_name_or_path: runs/stage-4
augmented_dir: runs/zero-shot-pairs
kind_weights: [sentiment=0.8, roles=2, exchange=1.5, unit=1.5, name=1.5, unrelated=1.5, tone=0, uncertain=0, passage=0.5]
validation_file: [data/snli/dev.jsonl, data/mnli/dev_matched.jsonl]
skip_longer_than: 160
dropout: 0.05
per_device_train_batch_size: 128
num_train_epochs: 1
learning_rate: 8e-4
embedding_learning_rate: 4e-3
weight_decay: 0.01
warmup_steps: 100
save_strategy: steps
save_steps: 1000
eval_strategy: no
load_best_model_at_end: false
logging_steps: 100
save_dtype: float16

license: apache-2.0
language: en
card_datasets: [stanfordnlp/snli, nyu-mll/multi_nli, fever/fever, alisawuffles/WANLI]
