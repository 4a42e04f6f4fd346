"""Assigns support tickets to queues, with labels that the model was never trained on."""

from modeling_esim import Predictor

queues = {"finance": "billing and payments", "logistics": "shipping and delivery", "accounts": "login and passwords"}
tickets = ["My last payment was charged twice.", "The delivery is a week late.", "I forgot my password."]

for ticket, result in zip(tickets, Predictor().classify_texts(tickets, queues), strict=True):
    queue = result["prediction"]
    print(f"{queue}  {result['scores'][queue]:.2f}  {ticket}")
