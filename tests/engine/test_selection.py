from fairml.measure.selection import choose


def chosen(direction, metric, objectives, gap=None):
    variants = [
        {"index": index, "qualifies": objective is not None, "objective": objective}
        for index, objective in enumerate(objectives)
    ]
    best = choose({"direction": direction, "metric": metric, "gap": gap}, variants)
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
