from itertools import product

import numpy as np
import pytest

from core.regions.splitting import points_in_cone, regions_of


def cube(inputs):
    return np.array([(1, *signs) for signs in product((1, -1), repeat=inputs)])


def assert_in_different_regions(points, normals):
    values = points.astype(object) @ np.array(normals, dtype=object).T
    assert (values != 0).all()
    assert len(np.unique(values > 0, axis=0)) == len(points)


@pytest.mark.parametrize(("inputs", "classes"), [*enumerate([1, 1, 2, 3, 7, 21, 135, 2470])])
def test_the_fundamental_cone_holds_each_class_of_threshold_functions_once(inputs, classes):
    points = np.concatenate(list(points_in_cone(cube(inputs), np.tri(inputs + 1, dtype=int))))
    assert len(points) == classes
    assert (np.diff(points, append=0) < 0).all()
    assert_in_different_regions(points, cube(inputs))


@pytest.mark.parametrize("scale", [1, 2**31 - 1, 2**62, 10**40])
def test_small_batches_and_large_numbers_give_the_same_regions(scale, monkeypatch):
    monkeypatch.setattr("core.regions.splitting.BATCH_MEMBERS", 200)
    shear = np.eye(5, dtype=object) + scale * np.eye(5, k=1, dtype=object)
    normals = cube(4).astype(object) @ shear
    batches = list(regions_of([[*normal, 0] for normal in normals]))
    points = np.concatenate([batch.points for batch in batches])
    assert len(batches) > 1
    assert len(points) == 1882
    assert_in_different_regions(points[:, :-1], normals)


def test_only_the_inside_of_a_triangle_is_bounded():
    [(points, bounded)] = regions_of([[1, 0, 0], [0, 1, 0], [1, 1, 1]])
    assert len(points) == 7
    assert points[bounded].tolist() == [[1, 1, 3]]
