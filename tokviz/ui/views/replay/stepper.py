"""First, back, play, next, last and a slider, for anything that happens in steps."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QHideEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from tokviz.export.slides.deck import step_caption
from tokviz.i18n import N_, _
from tokviz.ui.kit.basics import button, label, row
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.settings import Settings

# Milliseconds from one step to the next when playing, and of each step's animation.
_SPEEDS = {
    "slow": (N_("Slow"), 2200, 900),
    "normal": (N_("Normal speed"), 1100, 380),
    "fast": (N_("Fast"), 300, 160),
    "off": (N_("No animation"), 1100, 0),
}


def prefers_stillness() -> bool:
    hints = QGuiApplication.styleHints()  # PySide 6.12 takes its `accessibility` for deleted unless this is held.
    return hints.accessibility().motionPreference() == Qt.MotionPreference.ReducedMotion


class Stepper(QWidget):
    """Position 0 is before the first step."""

    moved = Signal(int)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        #: Asked before each step forward (1) or back (-1). If it returns True, the step is not taken.
        self.intercept: Callable[[int], bool] = lambda _direction: False
        self._stops: Sequence[int] = ()
        self._caption: Callable[[int], str] = str
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(_("Step"))
        self.slider.setMinimumWidth(90)
        self.caption = label(role="muted")
        actions = {
            "first": (_("First step (Home)"), lambda: self.go(0)),
            "back": (_("Back (Left)"), lambda: self.step(-1)),
            "play": (_("Play or pause (P)"), self.toggle),
            "next": (_("Next (Right)"), lambda: self.step(1)),
            "last": (_("Last step (End)"), lambda: self.go(self.slider.maximum())),
        }
        self.buttons = {name: button("", act, "icon", tip) for name, (tip, act) in actions.items()}
        for name, (tip, _act) in actions.items():
            self.buttons[name].setAccessibleName(tip)
            self.buttons[name].installEventFilter(self)
        self.speed = QComboBox()
        self.speed.setAccessibleName(_("Speed"))
        for key, (text, _pause, _animation) in _SPEEDS.items():
            self.speed.addItem(_(text), key)
        self.speed.setCurrentIndex(max(0, self.speed.findData(settings.speed)))
        controls = row(*self.buttons.values(), spacing=3)
        self.setLayout(row(controls, self.slider, self.caption, self.speed, spacing=10, grow=self.slider))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.slider.valueChanged.connect(self._on_value)
        self.slider.sliderPressed.connect(self.pause)
        self.speed.currentIndexChanged.connect(self._on_speed)
        theme().changed.connect(self._draw_icons)
        self._draw_icons()
        self.reset(0)

    @property
    def position(self) -> int:
        return self.slider.value()

    @property
    def animation_ms(self) -> int:
        return 0 if prefers_stillness() else _SPEEDS[str(self.speed.currentData())][2]

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def reset(
        self, steps: int, position: int = 0, stops: Sequence[int] = (), caption: Callable[[int], str] | None = None
    ) -> None:
        """With `stops`, the buttons and keys go only to those, and the slider to those between as well."""
        self._stops, self._caption = stops, caption or (lambda at: step_caption(at, steps))
        self.pause()
        self.slider.blockSignals(True)
        self.slider.setMaximum(steps)
        self.slider.setPageStep(max(1, steps // 10))
        self.slider.setValue(position)
        self.slider.blockSignals(False)
        for control in (self.slider, *self.buttons.values()):
            control.setEnabled(steps > 0)
        widest = self._caption(steps)
        self.caption.setMinimumWidth(self.caption.fontMetrics().horizontalAdvance(widest) + 4)
        self._on_value(self.position)

    def go(self, position: int) -> None:
        self.pause()
        self.slider.setValue(position)

    def step(self, direction: int) -> None:
        self.pause()
        if not self.intercept(direction):
            self.slider.setValue(self._neighbour(direction))

    def toggle(self) -> None:
        if self._timer.isActive():
            self.pause()
            return
        self._timer.start(_SPEEDS[self.speed.currentData()][1])
        self._draw_icons()
        self.slider.setValue(0) if self.position == self.slider.maximum() else self._advance()

    def pause(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._draw_icons()

    def handle_key(self, event: QKeyEvent) -> bool:
        key = Qt.Key
        keys = {key.Key_Home: "first", key.Key_Left: "back", key.Key_Right: "next", key.Key_End: "last"}
        name = (keys | {key.Key_P: "play", key.Key_Space: "play"}).get(key(event.key()))
        if name:
            self.buttons[name].click()
        return name is not None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A button would take the arrow keys to move the focus.
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        return event.key() != Qt.Key.Key_Space and self.handle_key(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.handle_key(event))

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _advance(self) -> None:
        self.slider.setValue(self._neighbour(1))
        if self.position == self.slider.maximum():
            self.pause()

    def _neighbour(self, direction: int) -> int:
        beyond = (stop for stop in self._stops[::direction] if (stop - self.position) * direction > 0)
        return next(beyond, self.position + direction)

    def _on_value(self, position: int) -> None:
        self.caption.setText(self._caption(position) if self.slider.maximum() else "")
        self.moved.emit(position)

    def _on_speed(self) -> None:
        self._settings.speed = self.speed.currentData()
        self._timer.setInterval(_SPEEDS[self.speed.currentData()][1])

    def _draw_icons(self) -> None:
        for name, control in self.buttons.items():
            control.setIcon(theme().icon("pause" if name == "play" and self._timer.isActive() else name))
