"""Fits `search/weights.py` to three data sets together, and measures what is left out of a fit.

Scores and confidences are all but linear in the weights. So the script needs no copy of the
ranking: it asks the real one, nudges one weight at a time, and takes the change as the evidence.
"""

from functools import partial
from statistics import mean
from typing import NamedTuple
from unittest import mock

import numpy as np

from ideamine.search import weights
from tests.benchmarks import recall, recall_sets
from tests.benchmarks.hardship import own_account
from tests.benchmarks.harness import at_least, report
from tests.benchmarks.recall_sets import CHATS, GITBUGS, LOCOMO

_OF_SCORE = ("terms", "bm25", "phrases", "date", "title", "summary")
_OF_CONFIDENCE = ("sure_background", "sure_coverage", "sure_phrases", "sure_date")
# Every fit starts from these, so that no fit can learn from the weights that are shipped. The tiny
# threshold lifts a confidence clear of its rounding.
_START = weights.Weights(1, 1, 1, 1, 1, 0.1, 0.1, 0.1, 0, 0, 0, 0, 0, threshold=1e-6)
_NUDGE = 0.05
# A recall is weak if none of so many results is confident.
_SHOWN = 6
# The threshold keeps this share of the answerable questions: the target, and a standard error.
_KEPT = 0.91
_STANDARD_ERROR = 0.01
_TARGETS = {"recall at 5": 0.91, "hit at 1": 0.8, "MRR": 0.865}


class Evidence(NamedTuple):
    """What the ranking knows of one question. Each row is a result."""

    question: recall_sets.Question
    scores: np.ndarray
    """The columns are the cosine with all fixed bonuses, `_OF_SCORE`, and the two logits."""
    is_relevant: np.ndarray
    confidences: np.ndarray
    """The columns are the cosine, `_OF_CONFIDENCE`, and the logit."""


def measure(chats, gitbugs, locomo):
    with own_account():
        questions = list(recall_sets.load(chats, gitbugs, locomo))
        evidence = [observe(question) for question in questions]
        held_out = {}
        for part in {question.part for question in questions}:
            held_out[part] = fit([each for each in evidence if each.question.part != part])
        for rerank in (False, True):
            answers = [(each, _ask(each, held_out[each.part], rerank)) for each in questions]
            yield from _report(answers, rerank)
        yield from _after_use([q for q in questions if q.data_set == LOCOMO and q.relevant])
    fitted = fit(evidence)
    is_current = np.allclose(fitted, weights.FITTED, rtol=0.05)
    answer = "yes" if is_current else "no"
    yield report("The shipped weights are the fitted ones", answer, "yes", is_current, fitted)


def observe(question):
    def found(field, *, rerank, **changes):
        results = _ask(question, _START._replace(**changes), rerank)
        return {each.id: getattr(each, field) for each in results}

    def slopes(read, names, step):
        """The results that every try has, their values, and how each weight changes those."""
        tries = [read(), *(read(**{name: getattr(_START, name) + step}) for name in names)]
        ids = [id for id in tries[0] if all(id in each for each in tries)]
        values = np.array([[each[id] for each in tries] for id in ids]).reshape(-1, len(tries))
        return ids, values[:, 0], (values[:, 1:] - values[:, :1]) / step

    read = partial(found, "confidence", rerank=True)
    # A small step, since a confidence stops at 0 and logits are large.
    _, cosines, rest = slopes(read, [*_OF_CONFIDENCE, "sure_logit"], 0.001)
    confidences = np.c_[cosines, rest][:_SHOWN] * _START.threshold
    if not question.relevant:
        return Evidence(question, np.zeros(0), np.zeros(0), confidences)

    ids, scores, columns = slopes(partial(found, "score", rerank=False), _OF_SCORE, _NUDGE)
    reranked = partial(found, "score", rerank=True)
    rated, _, logits = slopes(reranked, ["logit", "question_logit"], _NUDGE)
    logits = np.array([logits[rated.index(id)] if id in rated else [0, 0] for id in ids])
    cosines = (scores - columns @ [getattr(_START, name) for name in _OF_SCORE]) / weights.COSINE
    is_relevant = np.array([id in question.relevant for id in ids])
    return Evidence(
        question, np.c_[cosines, columns, logits.reshape(-1, 2)], is_relevant, confidences
    )


def fit(evidence):
    """The reranker's weights come last, so that the others also suit a search without it."""
    return weights.Weights(
        *(float(f"{number:.3g}") for number in (*_for_score(evidence), *_for_confidence(evidence)))
    )


def _for_score(evidence):
    lists = [(each.scores, each.is_relevant) for each in evidence if each.is_relevant.any()]
    first = _most_likely([(rows[:, :-2], right) for rows, right in lists])
    first *= weights.COSINE / first[0]

    def for_logit(column, kept):
        rated = [(rows, right) for rows, right in lists if rows[:, column].any()]
        pairs = [(np.c_[rows[:, :-2] @ kept, rows[:, column]], right) for rows, right in rated]
        whole, logit = _most_likely(pairs)
        return logit / whole

    without_the_passage = np.r_[0, 0, first[2:]]
    return [*first[1:], for_logit(-2, first), for_logit(-1, without_the_passage)]


def _for_confidence(evidence):
    judged = [each for each in evidence if len(each.confidences)]
    rows = np.array([each.confidences[0] for each in judged])
    has_answer = [bool(each.question.relevant) for each in judged]
    first = _logistic_regression(rows[:, :-1], has_answer)
    first /= first[0]
    whole, logit = _logistic_regression(np.c_[rows[:, :-1] @ first, rows[:, -1]], has_answer)
    fitted = [*first, logit / whole]
    # The chats have no unanswerable questions, and their easy ones would raise the threshold.
    best = [
        (each.confidences @ fitted).max()
        for each in judged
        if each.question.relevant and each.question.data_set != CHATS
    ]
    return [*fitted[1:], np.quantile(best, 1 - _KEPT)]


def _logistic_regression(rows, outcomes):
    """It is a choice between each row, with a constant added, and a row of zeros."""
    choices = [
        (np.outer([1, 0], [*row, 1]), np.array([outcome, not outcome]))
        for row, outcome in zip(rows, outcomes, strict=True)
    ]
    return _most_likely(choices)[:-1]


def _most_likely(lists):
    """The weights under which a softmax over each list is likeliest to pick a right row."""
    rows = np.concatenate([each for each, _ in lists])
    is_right = np.concatenate([each for _, each in lists])
    owners = np.repeat(np.arange(len(lists)), [len(each) for each, _ in lists])

    def shares(values):
        return values / np.bincount(owners, values)[owners]

    fitted = np.zeros(rows.shape[1])
    for _ in range(200):  # Newton's method, in steps short enough not to overshoot.
        odds = np.exp(rows @ fitted)
        chances = shares(odds)
        means = np.stack([np.bincount(owners, chances * column) for column in rows.T], axis=1)
        centred = rows - means[owners]
        gradient = shares(odds * is_right) @ centred
        step = np.linalg.solve((centred.T * chances) @ centred, gradient)
        fitted += step / max(1.5, abs(step).max())
        if abs(step).max() < 1e-5:
            return fitted
    raise AssertionError("The fit does not converge.")


def _ask(question, chosen, rerank):
    with mock.patch.object(weights, "FITTED", chosen):
        return question.ask(rerank=rerank)


def _report(answers, rerank):
    """Prints every figure. The targets are for LoCoMo with the reranker."""
    for data_set in (LOCOMO, GITBUGS, CHATS):
        own = [(question, found) for question, found in answers if question.data_set == data_set]
        answerable = [(question, found) for question, found in own if question.relevant]
        rankings = [[each.id for each in found] for _, found in answerable]
        quality = recall.quality(rankings, [question._asdict() for question, _ in answerable])
        figures = [*zip(_TARGETS, quality, _TARGETS.values(), strict=True)]
        figures.append(("answerable, not weak", mean(_is_sure(f) for _, f in answerable), 0.9))
        if silenced := [not _is_sure(found) for question, found in own if not question.relevant]:
            figures.append(("unanswerable, weak", mean(silenced), 0.8))
        if rerank and data_set == LOCOMO:
            for name, figure, target in figures:
                yield at_least(f"{data_set}, {name}", figure, target, len(answerable))
        else:
            listed = ", ".join(f"{name} {figure:.3f}" for name, figure, _ in figures)
            print(
                f"{data_set}, {'with' if rerank else 'without'} the reranker: {listed}", flush=True
            )


def _after_use(questions):
    """Notes that were recalled before win near ties, which must not make the ranking worse."""
    judged = [question._asdict() for question in questions]
    unused = [[each.id for each in question.ask(rerank=True)] for question in questions]
    for _ in range(2):
        used = [
            question.recall({"session": f"{number // 10}", "folder": f"/{number // 50}"})
            for number, question in enumerate(questions)
        ]
    figures = zip(_TARGETS, *(recall.quality(each, judged) for each in (unused, used)), strict=True)
    for name, before, after in figures:
        title = f"Change of {name} after each question was asked"
        yield at_least(title, after - before, -_STANDARD_ERROR, f"from {before:.3f}")


def _is_sure(found):
    return any(each.confidence >= 1 for each in found[:_SHOWN])
