# Stage 3 of the bundled model, for `esim augment`: new pairs from prose.
output_dir: runs/pairs
train_file: [data/snli/train.jsonl, data/snli/train_ambiguous.jsonl, data/mnli/train.jsonl]  # with teacher_scores
train_file_weights: [30, 5, 65]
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

# A transformer is too slow for these on two cores. The model of stage 1 keeps what it knows, and the constructions and
# the sentence encoder correct it.
teacher: runs/stage-1
num_shards: 1
premises_per_shard: 40000
