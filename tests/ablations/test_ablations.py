import numpy as np
import pytest

from benchmarks.ablations.__main__ import main
from benchmarks.ablations.report import estimate


def test_the_ablations_compare_their_arms_and_share_a_run(workspace, capsys):
    main(["conditioning", "data", "order", "--steps", "2", "--seeds", "1", "--scenes", "1"])
    tables = capsys.readouterr().out
    for difference in ("channels − tokens", "generated − collage", "stills first − clips only"):
        assert f"| {difference} |" in tables
    assert tables.count("| unchanged | 0.00 | 0.9") + tables.count("| unchanged | 0.00 | 1.0") >= 3
    assert "| exact target | 1.00 |" in tables and "nan" not in tables
    assert [path.name for path in workspace.iterdir()] == ["ablations"]
    assert len(list(workspace.glob("ablations/runs/*"))) == 3 + 3 + 2 - 1


@pytest.mark.parametrize(("by_seed", "by_scene"), [(1, 0), (0, 1), (0.2, 1)])
def test_intervals_hold_the_truth_whether_seeds_or_scenes_vary(by_seed, by_scene):
    normal = np.random.default_rng(0).normal
    trials = [estimate(normal(0, by_seed, (3, 1)) + normal(0, by_scene, (1, 20))) for _ in range(200)]
    assert 0.9 <= np.mean([low <= 0 <= high for _, low, high in trials]) < 1
