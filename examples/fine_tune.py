"""Fine-tunes the bundled model on new labels with a plain Trainer: python fine_tune.py OUTPUT_DIR"""

import sys
from itertools import product

from datasets import Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

from modeling_esim import PRETRAINED
from modeling_esim.evaluation.metrics import compute_metrics

# A synthetic task in place of your data: do two questions ask about the same thing?
items = ["bike", "phone", "table", "camera", "guitar", "jacket", "lamp", "watch"]
rows = [
    {"first": f"How do I {verb} my {one}?", "second": f"Who can {verb} a {other}?", "label": int(one == other)}
    for verb, (index, one) in product(["clean", "repair", "sell", "paint", "wrap", "carry"], enumerate(items))
    for other in (one, items[index - 1])
]

tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
model = AutoModelForSequenceClassification.from_pretrained(
    PRETRAINED, id2label={0: "different", 1: "same"}, label2id={"different": 0, "same": 1}, ignore_mismatched_sizes=True
)
data = Dataset.from_list(rows).map(lambda row: tokenizer(row["first"], row["second"])).train_test_split(0.25, seed=0)

trainer = Trainer(
    model,
    TrainingArguments(sys.argv[1], learning_rate=1e-3, num_train_epochs=4, save_strategy="no"),
    train_dataset=data["train"],
    eval_dataset=data["test"],
    processing_class=tokenizer,
    compute_metrics=compute_metrics,
)
trainer.train()
trainer.save_model()
print(f"{trainer.evaluate()['eval_accuracy']:.3f}  accuracy")
