"""Free text as TF-IDF, with the vocabulary of the training rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fairml.data.values import distinct, recode, spell
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.rows import Array, Feature, FeatureMatrix

MOST_WORDS = 50_000
# A word of one row teaches nothing, and may be a name that a saved variant should not hold.
FEWEST_ROWS = 2


@dataclass(frozen=True, eq=False)
class Words:
    source: str
    # A fitted `TfidfVectorizer`.
    vectorizer: Any
    # Of each word's column, over the training rows.
    means: Array

    @classmethod
    def learn(cls, column: pd.Series) -> Self:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(min_df=FEWEST_ROWS, max_features=MOST_WORDS, sublinear_tf=True)
        try:
            encoded = vectorizer.fit_transform(texts_of(column))
        except ValueError as error:
            raise FairMLError(
                f"No word of the text {quoted(str(column.name))} occurs in {FEWEST_ROWS} training "
                "rows, so there is nothing to learn from it. Take it out of `text`, or add `embed`."
            ) from error
        return cls(str(column.name), vectorizer, np.asarray(encoded.mean(axis=0)).ravel())

    @property
    def columns(self) -> tuple[Feature, ...]:
        words = self.vectorizer.get_feature_names_out()
        return tuple(Feature(f"{self.source}:{word}", self.source, word=word) for word in words)

    def encode(self, column: pd.Series) -> FeatureMatrix:
        from scipy import sparse

        if column.empty:
            return sparse.csr_array((0, len(self.means)))
        return sparse.csr_array(self.vectorizer.transform(texts_of(column)))


def texts_of(column: pd.Series) -> list[str]:
    """Each row's text. A blank is the empty text."""
    codes, values = distinct(column)
    texts: list[str] = recode(codes, [spell(value) for value in values], "", np.object_).tolist()
    return texts
