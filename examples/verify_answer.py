"""Checks each sentence of a generated answer against its sources, and prints the evidence."""

from modeling_esim import Predictor

sources = {
    "returns.txt": "You may return most items within 30 days of delivery. Refunds take five business days.",
    "shipping.txt": "Orders leave the warehouse on weekdays. Shipping is free for members.",
}
answer = "Shipping is free for members. Refunds take ten business days."

names = list(sources)
for result in Predictor().verify_claims(answer, sources.values(), split_claims=True):
    print(f"{result['prediction']}  {result['support']:.2f}  {result['claim']}")
    for evidence in result["evidence"]:
        print(f"  {names[evidence['document_index']]}, from character {evidence['start']}: {evidence['text']}")
