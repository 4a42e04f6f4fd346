# Stage 4 of the bundled model: stage 1 goes on with the pairs of stages 2 and 3.
model_name_or_path: runs/stage-1
augmented_dir: [runs/pairs, runs/scores, runs/scores]  # twice, to double the weight of its pairs
kind_weights: [labelled=0.45, edited=0.5, roles=3, exchange=2, unit=2, name=1.5, unrelated=1.5, tone=0.5, uncertain=0, passage=0.5]
validation_file: [data/snli/dev.jsonl, data/mnli/dev_matched.jsonl]
skip_longer_than: 160
dropout: 0.05
per_device_train_batch_size: 128
num_train_epochs: 1
learning_rate: 1e-3
embedding_learning_rate: 3e-3
weight_decay: 0.01
warmup_steps: 100
save_strategy: steps
save_steps: 500
eval_strategy: no
load_best_model_at_end: false
logging_steps: 100
save_dtype: float16

license: apache-2.0
language: en
card_datasets: [stanfordnlp/snli, nyu-mll/multi_nli, fever/fever, alisawuffles/WANLI]
