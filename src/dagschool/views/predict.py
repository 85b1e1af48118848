"""Predict, then see: the learner commits to an answer before the model gives its own."""

from collections.abc import Iterable, Mapping
from typing import Any

import ipywidgets

from dagschool.exercises.catalogue import prediction
from dagschool.i18n import _, language
from dagschool.views.explorer import Explorer
from dagschool.views.page import (
    Part,
    View,
    bullets,
    card,
    folded,
    inline,
    option_label,
    prose,
    side_by_side,
    stack,
    strong,
)


class Prediction(Explorer):
    """Hides `answer` and the parts that explain it until the learner has picked one of `options`.

    Options are values, or a mapping from label to value. The answer should come from a model, never be typed in.
    `notes` names a table of the lesson's `predictions.toml`, which says why each wrong option is wrong.
    """

    children: tuple[ipywidgets.Widget, ...]

    def __init__(
        self, options: Iterable[Any], answer: Any, *because: Part, question: Part | None = None, notes: str = ""
    ) -> None:
        values = dict(options) if isinstance(options, Mapping) else {str(option): option for option in options}
        right = [key for key, value in values.items() if value == answer] or [str(answer)]
        values.setdefault(right[0], answer)  # The learner may have changed the numbers that the answer comes from.
        texts = prediction(notes) if notes else {}
        labels = {key: texts.get(key, {}).get("label", {}).get(language(), key) for key in values}
        # The notes were written for the lesson's own numbers. With any other answer, they no longer hold.
        hold = {key for key in values if "wrong" not in texts.get(key, {})} == {*right} and len(right) == 1
        self.notes = {labels[key]: texts[key]["wrong"][language()] for key in values if hold and key not in right}
        self.options = {labels[key]: value for key, value in values.items()}
        self.answer, self.because = labels[right[0]], because
        self.question = [question] if question else []
        choice = ipywidgets.RadioButtons(options=list(self.options), value=None, layout={"width": "max-content"})
        super().__init__(self.judge, guess=(_("Your prediction"), choice))
        self.children = (*(ipywidgets.HTML(prose(part).page()) for part in self.question), *self.children)

    def judge(self, guess: str | None) -> View:
        if guess is None:
            return card(_("Pick an answer to see what happens."))
        if self.options[guess] == self.options[self.answer]:
            return stack(card(_("You predicted it. Here is why."), tone="good"), *self.because)
        # A note is about the wrong option, and often begins with "This". So it follows that option, and not the answer.
        note = [self.notes[guess]] if guess in self.notes else []
        chosen = side_by_side(_("Not quite. You chose:"), option_label(guess))
        answer = side_by_side(strong(_("The answer:")), option_label(self.answer))
        return stack(card(chosen, *note, answer, tone="warn"), *self.because)

    def still(self) -> View:
        """List the options and fold the answer away, for someone who reads without a kernel."""
        offer = card(
            *self.question,
            _("Run this cell to make your prediction, or decide now and unfold the answer."),
            bullets(map(option_label, self.options)),
        )
        notes = [inline(["✗", option_label(label), "—", note]) for label, note in self.notes.items()]
        return stack(
            offer, folded(_("Show what happens"), inline(["✓", option_label(self.answer)]), *notes, *self.because)
        )


predict = Prediction
