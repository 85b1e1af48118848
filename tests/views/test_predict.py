from dagschool.views.predict import predict


def test_nothing_is_shown_until_the_learner_has_chosen():
    widget = predict(["success", "skipped"], "skipped", "a parent was skipped")
    guess = widget.controls["guess"][1]
    assert "skipped" not in widget.screen.value
    guess.value = "success"
    assert widget.view.text == "Not quite. You chose:\nsuccess\nThe answer:\nskipped\na parent was skipped"
    guess.value = "skipped"
    assert widget.view.text == "You predicted it. Here is why.\na parent was skipped"


def test_the_still_offers_the_options_and_folds_the_answer_away():
    still = predict({"one": 1, "two": 2}, 2, "because", question="How many?")._repr_mimebundle_()["text/html"]
    shown, hidden = still.split("<details>")
    assert "How many?" in shown and shown.count("one<") == shown.count("two<") == 1
    assert "because" in hidden and "because" not in shown


def guessed(answer, guess):
    widget = predict(["failed", "success", "failed / success"], answer, notes="10-friday")
    widget.controls["guess"][1].value = guess
    return widget


def test_each_wrong_option_has_its_own_note_and_an_option_can_be_worded():
    assert "fails only if" in guessed("failed / success", "failed").view.text
    assert "succeeds only if" in guessed("failed / success", "success").view.text
    assert "You predicted it" in guessed("failed / success", "Either can happen").view.text


def test_a_note_follows_the_wrong_option_and_not_the_answer():
    lines = guessed("failed / success", "failed").view.text.splitlines()
    assert lines[1] == "failed" and "fails only if" in lines[2] and lines[3] == "The answer:"


def test_with_the_learners_own_numbers_the_new_answer_is_offered_and_the_old_notes_are_not():
    assert guessed("success", "failed").view.text == "Not quite. You chose:\nfailed\nThe answer:\nsuccess"
    assert "You predicted it" in guessed(7.5, "7.5").view.text
    assert guessed(7.5, "failed").view.text == "Not quite. You chose:\nfailed\nThe answer:\n7.5"
