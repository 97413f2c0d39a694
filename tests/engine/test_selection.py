from fairml.measure.selection import THIN_MARGIN, choose, is_safe
from fairml.spec import Metric, Requirement


def chosen(direction, metric, objectives, gap=None):
    variants = [
        {"index": index, "qualifies": objective is not None, "objective": objective, "flags": []}
        for index, objective in enumerate(objectives)
    ]
    best = choose({"direction": direction, "metric_name": metric, "gap_name": gap}, variants)
    return best and best["index"]


def test_the_first_best_of_those_that_qualify_wins():
    assert chosen("max", "accuracy", [None, [0.7], [0.8], [0.8]]) == 2
    assert chosen("min", "mean_squared_error", [[2.0], [1.0]]) == 1
    assert chosen("max", "accuracy", [None]) is None


def test_the_smallest_signed_difference_is_the_one_nearest_zero():
    assert chosen("min", "statistical_parity_difference", [[-0.3], [0.05], [-0.02]]) == 2


def test_a_ratio_is_no_better_for_overshooting():
    assert chosen("max", "disparate_impact", [[0.7], [1.5], [0.9]]) == 2


def test_distance_to_the_optimum():
    # The optimum is (0.9, 1.0). The distances are 0.3, hypot(1/18, 0.1) = 0.114 and 1/3.
    objectives = [[0.9, -0.3], [0.85, 0.1], [0.6, 0.0]]
    assert chosen("closest", "accuracy", objectives, "statistical_parity_difference") == 1


def test_the_closest_regressor_does_not_depend_on_the_units_of_the_label():
    # The distances are 0.9, hypot(1/6, 0.2) = 0.26 and 0.5.
    for unit in (0.001, 1, 1000):
        objectives = [[e * unit**2, g * unit] for e, g in ((10, -5), (12, 1.5), (20, 0.5))]
        assert (
            chosen("closest", "mean_squared_error", objectives, "mean_prediction_difference") == 1
        )


def test_a_safe_variant_beats_a_better_one_at_the_edge():
    def variant(accuracy, safe, *flags):
        codes = [{"code": code} for code in flags]
        return {"qualifies": True, "objective": [accuracy], "safe": safe, "flags": codes}

    select = {"direction": "max", "metric_name": "accuracy"}
    edge, thin, safe = variant(0.9, False), variant(0.85, False, THIN_MARGIN), variant(0.8, True)
    assert choose(select, [edge, thin, safe, variant(0.7, True)]) is safe
    assert choose(select, [edge, thin]) is thin
    assert choose(select, [variant(0.6, False), edge]) is edge


def test_safe_means_holding_on_another_sample_85_times_in_100():
    # With a standard error of 0.01, that takes 1.036 * sqrt(2) * 0.01 = 0.0147 of room.
    requirement = Requirement(Metric("demographic_parity_difference"), high=0.1)

    def safe(*values):
        ends = [{"value": v, "low": v - 0.0196, "high": v + 0.0196} for v in values]
        records = [{"requirement": str(requirement), "met": True, **each} for each in ends]
        return is_safe(records, [requirement])

    assert safe(0.085) and not safe(0.086)
    # Two groupings must both hold.
    assert not safe(0.085, 0.085)
