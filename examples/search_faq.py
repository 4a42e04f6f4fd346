"""Finds the entries of an FAQ that best match a question."""

from modeling_esim import Predictor

faq = {
    "Which countries do you ship to?": "All of the EU.",
    "How can I reset my password?": "Use the link on the login page.",
    "How long does a refund take?": "Five business days.",
}

for result in Predictor().rank_candidates("I forgot my password.", list(faq), top_k=2):
    print(f"{result['score']:.2f}  {result['text']}  {faq[result['text']]}")
