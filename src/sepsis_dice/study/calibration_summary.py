"""Bias, coverage and false verdicts over the calibration's repeats."""

import polars as pl

_QUESTION = ("scenario", "policy")
_ROUNDING = 1e-9


def calibration_summary(repeats: pl.DataFrame) -> pl.DataFrame:
    """A row for each scenario, question and estimator, on single cohorts and on pooled ones.

    The clinicians' true survival is one number per scenario, so all its cohorts are pooled for it.
    A verdict is false if its interval excludes 0 on a side that the true difference is not on.
    """
    cohort = pl.struct("scenario", "seed", "repeat").is_first_distinct()
    clinicians = pl.col("true_clinicians").filter(cohort).mean().over("scenario")
    # A rule's truth is the same in every batch, and only one has it.
    truths = pl.col("true_difference", "true_gain")
    repeats = repeats.with_columns(truths.fill_null(truths.mean().over(_QUESTION)))
    repeats = repeats.with_columns(truth=clinicians + pl.col("true_gain"))

    gain, lower, upper = (
        pl.col(c) for c in ("true_difference", "difference_lower", "difference_upper")
    )
    error, gain_error = pl.col("value") - pl.col("truth"), pl.col("difference") - gain
    judged = ~pl.col("refused")
    better, worse = lower > _ROUNDING, upper < -_ROUNDING
    wrong = (better & (gain <= 0)) | (worse & (gain >= 0))
    covered = gain.is_between(lower - _ROUNDING, upper + _ROUNDING)
    # A refusal is an answer, even from a fit that left no interval.
    answered = lower.is_not_null() | pl.col("refused")
    return repeats.group_by(*_QUESTION, "estimator", "pooled", maintain_order=True).agg(
        repeats=pl.len(),
        stays=pl.mean("stays"),
        failed=pl.col("difference").null_count(),
        intervals=lower.count(),
        refused=pl.mean("refused"),
        placebo_failed=pl.col("failed_checks").str.contains("placebo").mean(),
        indication_failed=pl.col("failed_checks").str.contains("indication").mean(),
        true_difference=gain.mean(),
        bias=error.mean(),
        bias_error=error.std() / error.count().sqrt(),
        rmse=error.pow(2).mean().sqrt(),
        difference_bias=gain_error.mean(),
        difference_bias_error=gain_error.std() / gain_error.count().sqrt(),
        coverage=pl.col("truth").is_between("lower", "upper").mean(),
        width=(pl.col("upper") - pl.col("lower")).mean(),
        difference_coverage=covered.mean(),
        difference_width=(upper - lower).mean(),
        false_verdicts=(judged & wrong).filter(answered).mean(),
        false_without_refusals=wrong.filter(lower.is_not_null()).mean(),
        true_verdicts=(judged & (better | worse) & ~wrong).filter(answered).mean(),
    )
