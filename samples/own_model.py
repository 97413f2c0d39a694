# Audits a fitted Pipeline, finds a less biased alternative, and decides with reasons.
import joblib
import pandas as pd

import fairml

MODEL = """
dataset loans { model prod  label decision favorable "approved"  protected sex privileged "male" }
audit today on loans { prediction prod favorable > 0.5  metrics disparate_impact }
experiment repair on loans {
  prediction prod favorable > 0.5  classifier LogisticRegression  mitigation auto
  require disparate_impact in 0.8..1.25  require accuracy >= baseline - 0.03
  select max accuracy  forbid protected at decision
}"""
loans, prod = pd.read_csv("loans.csv"), joblib.load("prod.joblib")
run = fairml.run(MODEL, data={"loans": loans}, models={"prod": prod})
run.save("own_model_results")
print(run.selected.predict(loans.tail(3)), run.selected.reasons(loans.tail(3), top=2), sep="\n")
