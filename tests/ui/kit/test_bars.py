import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from tests.ui.driver import click_at, hover, press
from tokviz.ui.kit.bars import Bar, BarChart
from tokviz.ui.kit.theme import theme


@pytest.fixture
def chart(qtbot):
    chart = BarChart("Pairs")
    qtbot.addWidget(chart)
    chart.resize(400, 150)
    with qtbot.waitActive(chart):
        chart.show()
        chart.activateWindow()
    yield chart
    theme().apply("system", 1.0)


def test_mouse_and_keys_click_bars(chart):
    clicks = []
    chart.clicked.connect(clicks.append)
    press(chart, "Return")
    chart.set_bars([Bar(f"pair {n}", n, str(n)) for n in range(2)])
    click_at(chart, QPointF(20, 145))
    assert clicks == []
    chart.set_bars([Bar(f"pair {n}", n, str(n)) for n in range(40)])
    hover(chart, chart.bar_rect(2).center())
    assert chart.viewport().cursor().shape() == Qt.CursorShape.PointingHandCursor
    click_at(chart, chart.bar_rect(2).center())
    for key in ("Down", "Space", "End", "Return"):
        press(chart, key)
    click_at(chart, chart.bar_rect(38).center())
    assert clicks == [2, 3, 39, 38]
    press(chart, "Home")
    assert (chart.accessibleName(), chart.accessibleDescription()) == ("Pairs", "pair 0: 0")


@pytest.mark.parametrize(("mode", "zoom"), [("light", 1.0), ("dark", 1.5)])
def test_bars_are_as_long_as_their_values(chart, mode, zoom):
    chart.set_bars([Bar("你好", value, "", highlighted=True) for value in (10, 5, 0)])
    theme().apply(mode, zoom)
    image, accent = chart.viewport().grab().toImage(), QColor(theme().colours.accent)
    whole, half, none = (
        sum(image.pixelColor(x, round(chart.bar_rect(row).center().y())) == accent for x in range(20, image.width()))
        for row in range(3)
    )
    assert whole > 200
    assert half == pytest.approx(whole / 2, abs=3)
    assert none <= 1
