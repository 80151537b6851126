import pytest

from narrative.runtime.on_demand import OnDemand


def test_a_value_is_worked_out_once_and_only_when_asked_for():
    asked = []
    squares = OnDemand([2, 3], lambda number: asked.append(number) or number**2)
    assert (list(squares), len(squares), asked) == ([2, 3], 2, [])
    assert (squares[3], squares[3], asked) == (9, 9, [3])
    assert dict(squares) == {2: 4, 3: 9}
    with pytest.raises(KeyError):
        squares[4]
