# For `esim augment` on a GPU: about 27 million pairs, for gpu/train.yaml. It has not been run at this size.
output_dir: runs/gpu-pairs
train_file:
  - data/snli/train.jsonl
  - data/snli/train_ambiguous.jsonl
  - data/mnli/train.jsonl
  - data/more_training/fever.jsonl
  - data/more_training/wanli.jsonl
train_file_weights: [26, 6, 50, 12, 6]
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

teacher: cross-encoder/nli-deberta-v3-base
rescore: true
generator: HuggingFaceTB/SmolLM2-135M-Instruct
sentence_encoder: sentence-transformers/all-MiniLM-L6-v2

premises_per_shard: 30000
num_shards: 100
num_workers: 11
