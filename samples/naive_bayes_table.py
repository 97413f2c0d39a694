"""Print the results of naive_bayes.fairml beside the published ones.

fairml run samples/naive_bayes.fairml -o out
python samples/naive_bayes_table.py out/results.json
"""

import argparse
import json
from pathlib import Path

# Accuracy and discrimination on Adult: Calders and Verwer's by 10-fold cross-validation, then
# those of the aequalis replication on UCI's test file.
PUBLISHED = {
    ("plain", "NaiveBayes"): ("Plain, sees sex", None, (0.784, 0.399)),
    ("repaired", "NaiveBayes"): ("Plain, without sex", None, None),
    ("repaired", "TwoNaiveBayes(balance = false)"): ("Split, unbalanced", None, (0.785, 0.165)),
    ("repaired", "ModifiedNaiveBayes"): ("Modified", (0.813, -0.003), (0.759, -0.010)),
    ("repaired", "TwoNaiveBayes"): ("Two models", (0.812, -0.003), None),
    ("repaired", "LatentNaiveBayes"): ("Latent", (0.801, -0.001), None),
}


def cell(figures: tuple[float, float] | None) -> str:
    return "" if figures is None else f"{figures[0]:.3f} / {figures[1]:.3f}"


def main(results: Path) -> None:
    means = {
        (record["study"], record["classifier"], record["metric"]): record["mean"]
        for record in json.loads(results.read_text(encoding="utf-8"))["summaries"]
        if record["split"] == "test" and record["attribute"] in (None, "sex")
    }
    print("| Accuracy / discrimination | FairML | The paper | aequalis | Favourable decisions |")
    print("|---|---|---|---|---|")
    for key, (name, paper, replication) in PUBLISHED.items():
        # The paper's discrimination is privileged minus unprivileged.
        ours = means[*key, "accuracy"], -means[*key, "statistical_parity_difference"]
        selected = f"{means[*key, 'selection_rate']:.1%}"
        print(f"| {name} | {cell(ours)} | {cell(paper)} | {cell(replication)} | {selected} |")
    print(f"\n{means['plain', 'NaiveBayes', 'base_rate']:.1%} of the labels are favourable.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compare with the published figures.")
    parser.add_argument("results", type=Path, help="the results.json of naive_bayes.fairml")
    main(parser.parse_args().results)
