"""Labels are not merged, dropped or mapped wrongly, and each proposed flag gives the right result."""

import json
import re
import shlex

import pytest
from helpers import generate_toy_rows, write_rows

from modeling_esim.data.labels import LabelledPairs
from modeling_esim.data.tasks import Task
from modeling_esim.errors import InputError
from modeling_esim.formats.files import read_file
from modeling_esim.formats.options import ReadOptions

NLI_LABELS = ["entailment", "neutral", "contradiction"]


def find_label_maps(message):
    """Returns each proposed --label_map as the arguments that a shell makes of it."""
    return [shlex.split(flag) for flag in re.findall(r"--label_map[ =](?:'[^']*'|\S+)", message) if "OLD" not in flag]


@pytest.fixture
def read_labels(tmp_path):
    def read(labels, **options):
        rows = [{"premise": "a", "hypothesis": "b", "label": label} for label in labels]
        path = write_rows(tmp_path / "rows.jsonl", rows)
        return LabelledPairs.read(read_file(path, ReadOptions(**options)), path)

    return read


@pytest.fixture
def make_command(toy_model, tmp_path):
    """Returns `esim evaluate` on toy rows whose entailment, neutral and contradiction have the given labels."""

    def make(labels):
        names = dict(zip(NLI_LABELS, labels, strict=True))
        rows = [{**row, "label": names[row["label"]]} for row in generate_toy_rows(45)]
        return ["evaluate", "--model", toy_model, "--input", write_rows(tmp_path / "rows.jsonl", rows)]

    return make


@pytest.mark.parametrize(
    "labels, expected",
    [
        (["+", "-", "0"], ["+", "-", "0"]),
        (["3.1", "3.10", "3.2"] * 2, ["3.1", "3.10", "3.2"]),
        (["5,000", "5", "250"], ["5", "5,000", "250"]),
        (["5.000", "5", "1e3"], ["5", "5.000", "1e3"]),
        (["+1", "1.00", "1,0", "1.000000", "1.000E+00", "\N{MINUS SIGN}1"], ["-1", "1"]),
        (["-90071992547409930", "-90071992547409931"], ["-90071992547409930", "-90071992547409931"]),
        (["-", *["yes", "no"] * 10], ["no", "yes"]),
        (["-", -1, *NLI_LABELS], sorted(NLI_LABELS)),
        (["-", "-", "0.5"], ["score"]),
    ],
)
def test_distinct_classes_are_not_merged(labels, expected, read_labels):
    assert Task.infer_from_labels(read_labels(labels), (), is_regression=None).names == expected


@pytest.mark.parametrize("labels", [[-1, 0, 1], [-1, 3, 4], [-1, 0, 1, 2], ["-", "high", "low"], ["-", 0, 1]])
def test_frequent_marker_is_rejected_as_ambiguous(labels, read_labels):
    with pytest.raises(InputError, match="if it is a class") as error:
        Task.infer_from_labels(read_labels(labels), (), is_regression=None)
    for (flag,), expected_count in zip(find_label_maps(str(error.value)), (len(labels), len(labels) - 1), strict=True):
        data = read_labels(labels, label_map=flag.removeprefix("--label_map="))
        task = Task.infer_from_labels(data, (), is_regression=None)
        assert len(task.names) == len(set(task.encode_targets(task.filter_labeled(data)))) == expected_count


def test_two_spellings_of_a_score_are_rejected_as_ambiguous(read_labels):
    data = read_labels(["2.5", "2.50", "4.25"])
    with pytest.raises(InputError, match=r"2\.5 and 2\.50.*--problem_type"):
        Task.infer_from_labels(data, (), is_regression=None)
    assert Task.infer_from_labels(data, (), is_regression=True).encode_targets(data).tolist() == [2.5, 2.5, 4.25]
    assert Task.infer_from_labels(data, (), is_regression=False).encode_targets(data).tolist() == [0, 1, 2]


def test_thousands_separator_is_not_read_as_a_decimal_comma(read_labels):
    data = read_labels(["750", "1,250"])
    with pytest.raises(InputError, match=r"line 2: .* 1250 or 1\.25.*--problem_type"):
        Task.infer_from_labels(data, (), is_regression=None).encode_targets(data)
    assert Task.infer_from_labels(data, (), is_regression=False).names == ["1,250", "750"]
    data = read_labels(["0,750", "1,250"])
    assert Task.infer_from_labels(data, (), is_regression=None).encode_targets(data.select([1])).tolist() == [1.25]


def test_word_among_scores_can_be_skipped(read_labels):
    labels, task = [0.5, "not rated", 1.5], Task(["score"], is_regression=True)
    with pytest.raises(InputError) as error:
        task.encode_targets(read_labels(labels))
    ((_, label_map),) = find_label_maps(str(error.value))
    assert task.encode_targets(task.filter_labeled(read_labels(labels, label_map=label_map))).tolist() == [0.5, 1.5]
    with pytest.raises(InputError, match="These labels are classes"):
        task.encode_targets(read_labels(["yes", "no"]))


def test_scores_that_are_all_minus_one_are_no_labels(read_labels):
    task = Task(["score"], is_regression=True)
    with pytest.raises(InputError, match="no row with two sentences and a label"):
        task.filter_labeled(read_labels([-1.0, -1.0]))
    assert len(task.filter_labeled(read_labels([-1.0, -1.0], label_map="-1=-1")).pairs) == 2
    assert len(task.filter_labeled(read_labels([-1.0, 0.5])).pairs) == 2


@pytest.mark.parametrize(
    "labels, flags, class_count",
    [
        ([0, 1, 2], [], 3),
        ([1, 2, 3], [], 3),
        ([-2, -1, 0], [], 3),
        (["1,000", "2,000", "3,000"], [], 3),
        (["e", "n", "c"], [], 3),
        (["entailed", "neutral", "Contradictory"], [], 3),
        (["a=b", "neutral", "contradicts"], ["--label_map", r"a\=b=entailment"], 3),
        ([0, 1, 1], [], 2),
        (["yes", "no", "no"], [], 2),
        (["entails", "neutral", "neutral"], [], 2),
        (["entailed", "not entailed", "not entailed"], [], 2),
    ],
)
def test_proposed_label_map_is_correct(labels, flags, class_count, make_command, run_cli, run_cli_expect_error):
    command = make_command(labels)
    report = json.loads(run_cli(*command, *find_label_maps(run_cli_expect_error(*command, *flags))[0], "--json").out)
    assert report["accuracy"] > 0.9 and (report["rows"], len(report["classes"])) == (45, class_count)
    assert "better_label_map" not in report


def test_nearest_name_is_proposed_for_a_file_without_neutral_rows(make_command, run_cli_expect_error):
    message = run_cli_expect_error(*make_command(["entailment", None, "contradicted"]))
    assert find_label_maps(message) == [["--label_map", "contradicted=contradiction"]]


@pytest.mark.parametrize(
    "labels, expected",
    [
        (["true", "unknown", "false"], "Rename these"),
        (["entailment", "unentailed", "contradiction"], "Rename these"),
        (["+", "0", "-"], "Rename these"),
        ([3.25, 2, 0.5], "These labels are scores"),
    ],
)
def test_no_label_map_is_guessed(labels, expected, make_command, run_cli_expect_error):
    message = run_cli_expect_error(*make_command(labels))
    assert expected in message and not find_label_maps(message)


@pytest.mark.parametrize("labels", [["+", "0", "-"], [1, 0, -1], [1, 0, "-"]])
def test_class_that_a_label_map_omits_is_not_dropped(labels, make_command, run_cli_expect_error):
    assert " label " in run_cli_expect_error(*make_command(labels), "--label_map", f"{labels[0]}=entailment,0=neutral")


def test_entailment_and_neutral_alone_are_two_classes(make_command, run_cli):
    command = make_command(["entailment", "neutral", "neutral"])
    report = json.loads(run_cli(*command, "--json").out)
    assert report["accuracy"] > 0.9 > 0.8 > report["unmerged_accuracy"]
    assert "counts as neutral" in run_cli(*command).out


@pytest.mark.parametrize(
    "labels, flags",
    [
        ([1, 2, 0], ["--label_map", "0=entailment,1=neutral,2=contradiction"]),
        ([1, 0, 0], ["--label_map", "0=entailment,1=not_entailment"]),
        (["contradiction", "neutral", "entailment"], []),
    ],
)
def test_report_proposes_a_far_better_permutation(labels, flags, make_command, run_cli):
    command = make_command(labels)
    (better_flags,) = find_label_maps(run_cli(*command, *flags).out)
    expected = json.loads(run_cli(*command, *flags, "--json").out)["better_label_map"]["accuracy"]
    assert json.loads(run_cli(*command, *better_flags, "--json").out)["accuracy"] == expected > 0.9


@pytest.mark.parametrize("label_map", ["0", "0=a,1=", "0=a,0.0=b"])
def test_invalid_label_map_is_rejected(label_map, read_labels):
    with pytest.raises(InputError, match="--label_map"):
        read_labels([0, 1], label_map=label_map)


def test_fine_tuning_proposes_the_numbers_of_the_file(make_command, run_cli_expect_error, toy_model, tmp_path):
    flags = ["--train_file", make_command([1, 2, 3])[-1], "--output_dir", tmp_path / "out"]
    proposed_flags = find_label_maps(run_cli_expect_error("train", "--model_name_or_path", toy_model, *flags))
    assert [flag[1] for flag in proposed_flags] == ["1=entailment,2=neutral,3=contradiction", "1=1"]
