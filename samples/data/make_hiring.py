"""Writes hiring.csv: invented applicants, for the sample audit. No row is a real person.

The screening score carries a planted penalty for Black applicants, and a further one for Black
women, so that the intersectional table shows something that the other two understate.
"""

from pathlib import Path

import numpy as np
import pandas as pd

# The categories of the EEO-1 report. An empty value is an applicant who did not say.
SEXES = {"Male": 0.50, "Female": 0.46, "": 0.04}
RACES = {
    "White": 0.36,
    "Hispanic or Latino": 0.21,
    "Black or African American": 0.18,
    "Asian": 0.13,
    "Two or More Races": 0.055,
    "American Indian or Alaska Native": 0.009,
    "Native Hawaiian or Pacific Islander": 0.006,
    "": 0.05,
}


def applicants(rows: int = 6000, seed: int = 0) -> pd.DataFrame:
    random = np.random.RandomState(seed)
    sex = random.choice(list(SEXES), rows, p=list(SEXES.values()))
    race = random.choice(list(RACES), rows, p=list(RACES.values()))
    penalty = (race == "Black or African American") * (1.0 + 4.0 * (sex == "Female"))
    score = (random.normal(62, 13, rows) - penalty).clip(0, 100).round(1)
    interviewed = score + random.normal(0, 6, rows) > 64
    return pd.DataFrame(
        {
            "sex": sex,
            "race": race,
            "score": score,
            "interviewed": np.where(interviewed, "yes", "no"),
        }
    )


if __name__ == "__main__":
    applicants().to_csv(Path(__file__).with_name("hiring.csv"), index=False, lineterminator="\n")
