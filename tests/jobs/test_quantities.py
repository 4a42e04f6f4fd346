import pytest

from modeling_esim import Predictor
from modeling_esim.jobs.quantities import has_changed_quantity


@pytest.mark.parametrize(
    "template, original, changed",
    [
        ("The temperature at night was {} degrees.", "-5", "5"),
        ("The fee for members is {}.", "$50", "€50"),
        ("The alarm sounds if the pressure is {} bar.", "> 3", "< 3"),
        ("The screen is {} inches wide.", "1.5", "5.1"),
        ("Take {} twice a day.", "10 mg", "10 g"),
        ("Revenue rose to $4.2 {}.", "billion", "million"),
    ],
)
def test_a_changed_quantity_is_not_supported_and_the_original_is(template, original, changed):
    claims = [template.format(original), template.format(changed)]
    results = Predictor().verify_claims(claims, f"This is the manual. {claims[0]} Keep it safe.")
    assert [result["prediction"] == "entailment" for result in results] == [True, False]


@pytest.mark.parametrize(
    "sentence, context",
    [
        ("Refunds take 5 days.", "Since 2020, refunds take five days."),
        ("About 200 people came.", "Exactly 197 people came."),
        ("Prices rose 5 percent.", "Prices rose 5%."),
        ("It takes up to 5 days.", "It takes 3-5 days."),
        ("It costs 1000 dollars.", "It costs $1,000."),
        ("Adults take 10 g.", "Children take 10 mg. Adults take 10g."),
        ("It is \u22125 outside.", "It is -5 outside."),
    ],
)
def test_another_notation_is_not_a_change(sentence, context):
    assert not has_changed_quantity(sentence, context)
