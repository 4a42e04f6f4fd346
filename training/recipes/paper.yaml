# The sequential model of Chen et al. (2017), trained as in the paper and its authors' code.
# Batch 32 is for one device: with several, divide per_device_train_batch_size by their number.
dataset_name: stanfordnlp/snli
do_predict: true  # scores SNLI's test split
embeddings: stanfordnlp/glove/glove.840B.300d.zip
lowercase: false
keep_all_words: true  # SNLI is public, and the paper gives every word a vector

embedding_size: 300
hidden_size: 300
dropout: 0.5
initializer_range: 0.01

per_device_train_batch_size: 32
learning_rate: 4e-4
adam_beta1: 0.9
adam_beta2: 0.999
weight_decay: 0
max_grad_norm: 10
embedding_optim: dense
train_sampling_strategy: random

# The eighth halving ends the run, long before the last epoch.
lr_scheduler_type: constant
max_halvings: 8
num_train_epochs: 5000
eval_strategy: epoch  # so that --save_steps does not change the schedule
metric_for_best_model: accuracy
