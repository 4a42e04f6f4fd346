import pytest

from modeling_esim import ESIMConfig
from modeling_esim.errors import InputError, get_error_summary, reraise_as_input_error


@pytest.mark.parametrize(
    "message, expected",
    [("", "ValueError"), ("\n first \nsecond", "first"), ("a:\n\n  b:\n c\nd", "a: b: c"), ("a:", "a:")],
)
def test_error_summary_is_one_line(message, expected):
    assert get_error_summary(ValueError(message)) == expected


def test_config_error_keeps_its_cause():
    with pytest.raises(InputError, match="temperature is -1"), reraise_as_input_error("Invalid config"):
        ESIMConfig(temperature=-1.0)
