"""The usual classifiers for a table, each ready for a DataFrame with words and gaps."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC


class CatBoost:
    """It runs faster than by default: up to 64 words are one-hot, and a wide table's columns are sampled."""

    def fit(self, rows: pd.DataFrame, labels: np.ndarray) -> Self:
        from catboost import CatBoostClassifier

        n_columns = rows.shape[1]
        self._model = CatBoostClassifier(
            one_hot_max_size=64,
            rsm=40 / n_columns if n_columns > 200 else 1,
            silent=True,
            allow_writing_files=False,
        )
        self._words = rows.columns.difference(rows.select_dtypes("number").columns).tolist()
        self._model.fit(self._with_gaps_as_words(rows), labels, cat_features=self._words)
        return self

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        return self._model.predict_proba(self._with_gaps_as_words(rows))

    def _with_gaps_as_words(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.astype(dict.fromkeys(self._words, "string")).fillna(dict.fromkeys(self._words, "missing"))


def _encoded(classifier: Any) -> Any:
    filled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = ColumnTransformer(
        [("numbers", filled, make_column_selector(dtype_include="number"))],
        remainder=OneHotEncoder(sparse_output=False, handle_unknown="ignore"),
    )
    return make_pipeline(encoder, classifier)


PEERS: dict[str, Callable[[], Any]] = {
    "catboost": CatBoost,
    "boosting": lambda: _encoded(HistGradientBoostingClassifier(random_state=0)),
    "forest": lambda: _encoded(RandomForestClassifier(n_estimators=300, n_jobs=-1, random_state=0)),
    "svm": lambda: _encoded(CalibratedClassifierCV(SVC(C=3), ensemble=False, cv=3)),
    "logistic": lambda: _encoded(LogisticRegression(max_iter=1000)),
    "knn": lambda: _encoded(KNeighborsClassifier()),
}
