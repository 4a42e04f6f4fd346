# A model that trains in minutes on a CPU. benchmarks/ablations.py compares the variants at this size.
train_file: data/snli/train.jsonl
validation_file: data/snli/dev.jsonl
teacher_weight: 0  # the people's labels alone, even if the file has teacher_scores
embeddings: sentence-transformers/all-MiniLM-L6-v2

embedding_size: 128
hidden_size: 128
dropout: 0.15

per_device_train_batch_size: 128
num_train_epochs: 3
learning_rate: 2e-3
embedding_learning_rate: 4e-3
lr_scheduler_type: warmup_stable_decay
lr_scheduler_kwargs: {num_decay_steps: 0.7, decay_type: linear}
bf16: true
# The validation file compares finished models, so it must not also choose among their checkpoints.
load_best_model_at_end: false
