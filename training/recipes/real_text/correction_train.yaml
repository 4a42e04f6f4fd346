# Stage 8 of the bundled model: new pairs of the kinds that stage 6 still gets wrong.
model_name_or_path: runs/stage-6
augmented_dir: [runs/correction-pairs, runs/labelled-pairs]
kind_weights: [labelled=0.5, topic=0.6, sentiment=0.7, edited=0.5, roles=4, exchange=3, unit=6, name=1.5, unrelated=6, tone=0, uncertain=0, passage=0.5]
validation_file: [data/snli/dev.jsonl, data/mnli/dev_matched.jsonl]
skip_longer_than: 160
dropout: 0.05
per_device_train_batch_size: 128
num_train_epochs: 1
learning_rate: 4e-4
embedding_learning_rate: 4e-3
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
