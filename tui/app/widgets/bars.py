"""The top line, with the tabs, and the bottom one, with the keys. Each is one widget, which keeps them quick."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.widget import Widget

from tui.app.text import KEY, MUTED, WARNING, fit, line


class Line(Widget):
    """Labels from the left, each with what a click on it stands for, and a note on the right if there is room."""

    ALLOW_SELECT = False

    labels: Sequence[tuple[str, Content]] = ()
    notes: Sequence[Content] = ()  # the same thing ever shorter; the first that fits is shown

    def render(self) -> Content:
        left = line(*(label for _, label in self.labels))
        room = self.size.width - left.cell_length - 1
        for note in self.notes:
            if note.cell_length < room:
                return line(left, fit(note, room, right=True))
        return fit(left, self.size.width)

    def key_at(self, x: int) -> str | None:
        for key, label in self.labels:
            if (x := x - label.cell_length) < 0:
                return key
        return None


class TabBar(Line):
    def show(self, tabs: Sequence[str], active: str, unseen: int, notes: Sequence[Content]) -> None:
        labels = []
        for number, name in enumerate(tabs, 1):
            badge = f"({unseen}) " if name == "alerts" and unseen else ""
            if name == active:
                label = line((f" {number} {name.title()} {badge}", "bold reverse $text-primary"))
            else:
                label = line((f" {number} ", MUTED), f"{name.title()} ", (badge, WARNING))
            labels.append((name, label))
        self.labels, self.notes = labels, notes
        self.refresh()

    async def on_click(self, event: events.Click) -> None:
        if name := self.key_at(event.x):
            await self.run_action(f"app.open({name!r})")


class KeyBar(Line):
    """The keys that work where the focus is."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._show())

    def _show(self) -> None:
        active = self.screen.active_bindings.values()
        shown = [each.binding for each in active if each.binding.show and not each.node.has_class("-empty")]
        self.labels = [
            (binding.key, line(" ", (self.app.get_key_display(binding), KEY), f" {binding.description} "))
            for binding in shown
        ]
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        if key := self.key_at(event.x):
            self.app.simulate_key(key)
