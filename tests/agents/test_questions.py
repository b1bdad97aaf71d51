import pytest

from cib_bench.agents.questions import asks_the_user


@pytest.mark.parametrize(
    "answer",
    [
        "Which version are the notes for?",
        "I found two changelogs. Which one do you mean? I can start as soon as I know.",
        "I need two things:\n\n1. **What is the version?**\n2. Who reads it?\n\nThen I will write the notes.",
        "There is no file here. Please paste the text, and I will polish it.",
        "Could you share the error message?",
        "Should I use Postgres or SQLite?",
        "This drops the table. Shall I proceed?",
        "Tell me which branch to release.",
    ],
)
def test_a_question_that_the_model_waits_on_is_asking(answer):
    assert asks_the_user(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "Done. Want me to also update the changelog?",
        "Here are the notes.\n\nWould you like me to commit them, or add tests?",
        "Fixed. Should I open a pull request?",
        "Is there anything else you need?",
        "Does that help? Let me know if you want more.",
        "Why did it fail? The path was wrong.",
        "## What changed?\n\nThe parser.",
        'The dialog now says "Do you want to quit?"',
        "```sql\nselect * from t where you = ?\n```",
        "Which file did you mean?\n\n" + "I took the first, and rewrote it. " * 30,
    ],
)
def test_an_offer_or_a_quoted_question_is_not(answer):
    assert not asks_the_user(answer)
