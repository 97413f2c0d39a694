import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def loans():
    random = np.random.default_rng(0)
    n = 600
    table = pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], n),
            "income": random.normal(40, 10, n).round(2),
            "debt": random.normal(20, 5, n).round(2),
            "housing": random.choice(["own", "rent", "other"], n),
        }
    )
    merit = (table.income - 40) / 8 - (table.debt - 20) / 5 + (table.housing == "own")
    good = merit + random.logistic(size=n) > 0
    table = table.assign(decision=np.where(good, "approved", "declined"), default=1 - good)
    return table.set_axis(random.permutation(n) + 100)
