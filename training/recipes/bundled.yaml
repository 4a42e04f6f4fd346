# Stage 1 of the bundled model; real_text/ has the others. modeling_esim/pretrained/README.md describes the data.
train_file: [data/snli/train.jsonl, data/snli/train_ambiguous.jsonl, data/mnli/train.jsonl]
validation_file: data/snli/dev.jsonl
skip_longer_than: 512  # one MultiNLI row is many rows run together
embeddings: sentence-transformers/all-MiniLM-L6-v2
keep_all_words: true  # the data is public

teacher: cross-encoder/nli-deberta-v3-xsmall
new_pairs: 1300000

embedding_size: 192
hidden_size: 144  # at 160, it is no longer 40 times as fast as the teacher
word_shortcut: true
dropout: 0.1

per_device_train_batch_size: 256  # divide it by the number of devices
num_train_epochs: 2.5
learning_rate: 2.5e-3
embedding_learning_rate: 5e-3
weight_decay: 0.03
warmup_steps: 300
# Constant, and then falling in a line to zero over the last 65% of the run.
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 0.65, decay_type: linear}
bf16: true
save_dtype: float16

license: apache-2.0
language: en
card_datasets: [stanfordnlp/snli, nyu-mll/multi_nli]
