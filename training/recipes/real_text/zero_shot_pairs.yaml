# Stage 5 of the bundled model, for `esim augment`: topics and sentiment, and the other kinds so that they stay learned.
output_dir: runs/zero-shot-pairs
train_file:
  - data/snli/train.jsonl
  - data/snli/train_ambiguous.jsonl
  - data/mnli/train.jsonl
  - data/more_training/fever.jsonl
  - data/more_training/wanli.jsonl
train_file_weights: [28, 4, 54, 9, 5]
max_train_samples: 91000
text_file: data/more_training/paragraphs.txt
exclude_file:
  - data/snli/dev.jsonl
  - data/snli/test.jsonl
  - data/mnli/dev_matched.jsonl
  - data/breaking_nli/test.jsonl
  - data/hans/test.jsonl
  - data/general/fever_dev.jsonl
  - data/general/glue_diagnostic.jsonl
  - data/general/rte.jsonl
  - data/general/vitaminc.jsonl

teacher: runs/stage-4
sentiment_teacher: distilbert/distilbert-base-uncased-finetuned-sst-2-english
num_shards: 6
premises_per_shard: 5500
extra_topic_texts: 18000
num_workers: 2
seed: 5
