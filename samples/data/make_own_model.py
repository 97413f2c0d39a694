"""Writes the inputs of samples/own_model.py: `prod.joblib`, and rows that it never saw."""

from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TEXTS, NUMBERS = ["occupation", "housing"], ["weekly_hours", "income", "credit_score", "amount"]

loans = pd.read_csv(Path(__file__).with_name("loans.csv")).dropna(subset=[*TEXTS, *NUMBERS])
past, recent = loans[:2000], loans[2000:]
encode = make_column_transformer((OneHotEncoder(), TEXTS), (StandardScaler(), NUMBERS))
pipeline = make_pipeline(encode, LogisticRegression()).fit(past[TEXTS + NUMBERS], past["decision"])
with Path("prod.joblib").open("xb") as file:
    joblib.dump(pipeline, file)
recent.to_csv("loans.csv", index=False, mode="x")
