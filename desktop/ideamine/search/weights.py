"""What each kind of evidence counts for when notes and chats are ranked.

`python packaging/dev.py bench recall` computes these numbers from three data sets together. It also
measures the ranking on each part of the data with weights that were fitted without that part.
"""

from typing import NamedTuple

# This one is not fitted. It sets the scale of a score, on which bonuses and margins are given.
COSINE = 4.0


class Weights(NamedTuple):
    # For the score. All but the logits multiply a value from 0 to about 1.
    terms: float
    """The share of the query that the best passage has."""
    bm25: float
    """Of the whole note or chat."""
    phrases: float
    date: float
    title: float
    """The share of the query that a note's title has."""
    summary: float
    """The score of a chat's summary."""
    logit: float
    """The reranker's rating of the best passage, which is added to that passage's score."""
    question_logit: float
    """The same for a question. The model was trained on those, so its rating replaces the score."""

    # For the confidence, in units of the best passage's cosine.
    sure_background: float
    """The mean cosine. Where all is about one thing, everything is near, and a cosine says less."""
    sure_coverage: float
    sure_phrases: float
    sure_date: float
    sure_logit: float
    """For a question only."""
    threshold: float
    """From here on, a match is not weak."""


FITTED = Weights(
    terms=1.25,
    bm25=0.683,
    phrases=1.76,
    date=1.68,
    title=1.28,
    summary=0.171,
    logit=0.0682,
    question_logit=0.221,
    sure_background=-0.577,
    sure_coverage=0.292,
    sure_phrases=0.413,
    sure_date=0.171,
    sure_logit=0.00947,
    threshold=0.447,
)
