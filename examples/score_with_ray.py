"""Scores pairs on a Ray cluster. Requires `pip install ray[data]`."""

import ray

from modeling_esim import Predictor


class ScoreBatch:
    """Ray creates one instance for each worker, so each worker loads the model once."""

    def __init__(self):
        self.predictor = Predictor()

    def __call__(self, batch):
        return {**batch, "prediction": [result["prediction"] for result in self.predictor.predict(batch)]}


hypotheses = ["An animal is outside.", "The dog is asleep."]
rows = [{"premise": "A dog runs on the beach.", "hypothesis": hypothesis} for hypothesis in hypotheses]
dataset = ray.data.from_items(rows)  # or ray.data.read_parquet("s3://bucket/pairs/")
scored = dataset.map_batches(ScoreBatch, batch_size=4096, num_cpus=1, compute=ray.data.ActorPoolStrategy(min_size=1))
for row in scored.iter_rows():  # or scored.write_parquet("s3://bucket/scored/")
    print(f"{row['hypothesis']} {row['prediction']}")
