# Stage 2 of the bundled model, for `esim augment`: a teacher's scores for claims and evidence.
output_dir: runs/scores
train_file: [data/more_training/wanli.jsonl, data/more_training/fever.jsonl]
max_train_samples: 30000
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

teacher: cross-encoder/nli-deberta-v3-xsmall
num_shards: 0
