import pickle
from dataclasses import FrozenInstanceError

import pytest

from selfrep_sa.base.bulk import instances
from selfrep_sa.repetition.examples import Excerpt


def test_objects_made_in_bulk_are_like_any_others():
    made, expected = instances(Excerpt, "ab", "cd", "ef"), [Excerpt(*"ace"), Excerpt(*"bdf")]
    assert made == expected == pickle.loads(pickle.dumps(made))
    assert set(made) == set(expected)
    with pytest.raises(FrozenInstanceError):
        made[0].match = "x"
