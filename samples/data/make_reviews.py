"""Writes mortgages.csv, salaries.csv and funnel.csv. No row is a real person."""

from pathlib import Path

import numpy as np
import pandas as pd


def mortgages(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Debt and credit history explain the gap for Hispanic applicants, and part of it for Black.

    The two probabilities stand for what a lender who records no race can estimate from an address.
    """
    random = np.random.RandomState(seed)
    black = random.beta(0.25, 0.9, rows).round(2)
    other = random.choice(["White", "Hispanic"], rows, p=[0.75, 0.25])
    race = np.where(random.uniform(size=rows) < black, "Black", other)
    behind = race != "White"
    debt = random.normal(34 + 3 * behind, 8).clip(5, 70).round()
    late = random.uniform(size=rows) < 0.2 + 0.1 * behind
    loan_to_value = random.normal(78, 10, rows).clip(30, 100).round()
    merit = 1.3 - 0.08 * (debt - 34) - 1.2 * late - 0.03 * (loan_to_value - 78)
    approved = merit - 0.7 * (race == "Black") + random.logistic(size=rows) > 0
    return pd.DataFrame(
        {
            "race": race,
            "p_black": black,
            "p_other": (1 - black).round(2),
            "debt_to_income": debt.astype(int),
            "loan_to_value": loan_to_value.astype(int),
            "history": np.where(late, "late payments", "clean"),
            "decision": np.where(approved, "approved", "denied"),
        }
    )


def salaries(rows: int = 1200, seed: int = 0) -> pd.DataFrame:
    """Women are paid 1,500 less for the same work, and are in the lower grades more often."""
    random = np.random.RandomState(seed)
    woman = random.uniform(size=rows) < 0.45
    years = random.gamma(3, 3 - 0.4 * woman).round().astype(int)
    level = np.digitize(years / 6 - 0.3 * woman + random.normal(0, 0.6, rows), [1, 2])
    team = np.where(random.uniform(size=rows) < 0.6 - 0.2 * woman, "engineering", "operations")
    pay = 42_000 + 500 * years + 9000 * level + 6000 * (team == "engineering") - 1500 * woman
    return pd.DataFrame(
        {
            "sex": np.where(woman, "female", "male"),
            "grade": np.array(["associate", "senior", "lead"])[level],
            "team": team,
            "years": years,
            "salary": (pay + random.normal(0, 4000, rows)).round(-2).astype(int),
        }
    )


def funnel(rows: int = 7200, seed: int = 0) -> pd.DataFrame:
    """The screening is even. From May on, the interviews turn against women."""
    random = np.random.RandomState(seed)
    applied = pd.Timestamp("2026-01-01") + pd.to_timedelta(
        np.sort(random.randint(181, size=rows)), "D"
    )
    woman = random.uniform(size=rows) < 0.48
    interviewed = random.uniform(size=rows) < 0.55
    chance = 0.5 - woman * np.select([applied.month == 5, applied.month == 6], [0.06, 0.2])
    offered = np.where(random.uniform(size=rows) < chance, "yes", "no")
    return pd.DataFrame(
        {
            "applied": applied.strftime("%Y-%m-%d"),
            "sex": np.where(woman, "female", "male"),
            "interviewed": np.where(interviewed, "yes", "no"),
            "offered": np.where(interviewed, offered, ""),
        }
    )


if __name__ == "__main__":
    for make in (mortgages, salaries, funnel):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make().to_csv(path, index=False, lineterminator="\n")
