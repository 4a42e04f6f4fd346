# Stage 9 of the bundled model: a short run on the pairs of stage 8, with more changed facts.
model_name_or_path: runs/stage-8
augmented_dir: [runs/correction-pairs, runs/labelled-pairs]
kind_weights: [labelled=0.35, topic=0.2, sentiment=0.2, edited=0.3, number=10, unit=10, roles=6, exchange=5, name=2, date=2,
  unrelated=8, tone=0, uncertain=0, passage=0.5]
seed: 9
validation_file: [data/snli/dev.jsonl, data/mnli/dev_matched.jsonl]
skip_longer_than: 160
dropout: 0.05
per_device_train_batch_size: 128
max_steps: 500
learning_rate: 2e-4
embedding_learning_rate: 2e-3
weight_decay: 0.01
warmup_steps: 50
save_strategy: steps
save_steps: 1000
eval_strategy: no
load_best_model_at_end: false
logging_steps: 100
save_dtype: float16

license: apache-2.0
language: en
card_datasets: [stanfordnlp/snli, nyu-mll/multi_nli, fever/fever, alisawuffles/WANLI]
