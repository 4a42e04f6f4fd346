"""Formats a report as text for a terminal."""

from collections.abc import Iterator, Sequence

from .report import Report

CLASS_METRICS = ("precision", "recall", "f1")

Table = list[list[str]]


def format_report(report: Report, group_column: str | None) -> str:
    is_regression = "pearson" in report
    summary = _format_regression_rows(report) if is_regression else _format_classification_rows(report)
    if "roc_auc" in report:
        summary.append(["ROC AUC", f"{report['roc_auc']:.4f}"])
        summary.append(["average precision", f"{report['average_precision']:.4f} (for {report['positive_label']})"])
    if "mrr" in report:
        summary.append(["MRR", f"{report['mrr']:.4f} (over {report['queries']:,} groups with one first sentence)"])
        summary.append(["top-1 accuracy", f"{report['top_1_accuracy']:.2%}"])
    if "bracket_f1" in report:
        summary.append(["bracket F1", f"{report['bracket_f1']:.2%} (of the model's own trees)"])
    summary.append(["rows", f"{report['rows']:,}"])
    summary.append(["skipped", f"{report['skipped']:,} (no agreed label, an empty sentence, or invalid)"])
    tables = [summary] if is_regression else [summary, _format_class_table(report), _format_confusion_table(report)]
    if group_column:
        tables.append(_format_group_table(report, group_column))
    return "\n\n".join([*map(_align_columns, tables), *_format_notes(report)])


def _format_notes(report: Report) -> Iterator[str]:
    if (accuracy := report.get("unmerged_accuracy")) is not None:
        yield (
            "The file has two classes, so every prediction other than entailment counts as neutral. "
            f"With the model's classes kept apart, the accuracy is {accuracy:.2%}."
        )
    if permutation := report.get("better_label_map"):
        yield (
            f"The labels may be in another order. The accuracy is {permutation['accuracy']:.2%} with "
            f"{permutation['flag']}"
        )
    if point := report.get("operating_point"):
        prefix = "" if point["reaches_min_precision"] else "No threshold reaches --min_precision. At best: "
        setting = point.get("flags", f"a score of at least {point['threshold']}")
        metrics = f"Precision {point['precision']:.2%} and recall {point['recall']:.2%}"
        yield f"{prefix}{metrics} for {report['positive_label']} with {setting}"


def _format_classification_rows(report: Report) -> Table:
    lower, upper = report["accuracy_interval"]
    return [
        ["accuracy", f"{report['accuracy']:.2%} (95% interval: {lower:.2%} to {upper:.2%})"],
        ["majority class", f"{report['majority_accuracy']:.2%}"],
        ["macro F1", f"{report['macro_f1']:.2%}"],
        ["calibration error", f"{report['calibration_error']:.3f}"],
    ]


def _format_regression_rows(report: Report) -> Table:
    return [
        ["Pearson", f"{report['pearson']:.4f}"],
        ["Spearman", f"{report['spearman']:.4f}"],
        ["mean squared error", f"{report['mse']:.4g} (always the mean: {report['mean_baseline_mse']:.4g})"],
    ]


def _format_class_table(report: Report) -> Table:
    rows = [
        [name, *(f"{scores[metric]:.2%}" for metric in CLASS_METRICS), f"{scores['rows']:,}"]
        for name, scores in report["classes"].items()
    ]
    return [["class", "precision", "recall", "F1", "rows"], *rows]


def _format_confusion_table(report: Report) -> Table:
    rows = [[name, *(f"{count:,}" for count in counts.values())] for name, counts in report["confusion"].items()]
    return [["true \\ predicted", *report["confusion"]], *rows]


def _format_group_table(report: Report, group_column: str) -> Table:
    names = list(report.get("classes", []))
    titles = (
        ["accuracy", "majority class", *(f"recall: {name}" for name in names)] if names else ["Pearson", "Spearman"]
    )
    binary_titles = {key: title for key, title in (("roc_auc", "ROC AUC"), ("mrr", "MRR")) if key in report}
    table = [[group_column, "rows", *titles, *binary_titles.values()]]
    for group, metrics in report["by"].items():
        if names:
            recalls = [f"{scores['recall']:.2%}" if scores["rows"] else "" for scores in metrics["classes"].values()]
            cells = [f"{metrics['accuracy']:.2%}", f"{metrics['majority_accuracy']:.2%}", *recalls]
        else:
            cells = [f"{metrics['pearson']:.4f}", f"{metrics['spearman']:.4f}"]
        cells += [f"{metrics[key]:.4f}" if key in metrics else "" for key in binary_titles]
        table.append([group or "(empty)", f"{metrics['rows']:,}", *cells])
    return table


def _align_columns(table: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
