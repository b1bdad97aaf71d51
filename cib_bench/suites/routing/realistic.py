"""The five realistic families: conditions as skill authors write them. A model wrote and labelled these cases."""

from cib_bench.trials.conditions.family import Family, matched


def _family(case_id: str, condition: str, *pairs: tuple[str, str]) -> Family:
    """Each pair is a request that meets the condition and a near miss."""
    variants = tuple(matched(true, false) for true, false in pairs)
    return Family(case_id=case_id, condition=condition, variants=variants, label_source="model_labelled")


REALISTIC_FAMILIES = (
    _family(
        "realistic_docx",
        "the user wants help creating or editing a Microsoft Word document",
        (
            "I'm editing our annual report in Word. How do I add a table of contents to the document?",
            "I'm editing our annual report in LaTeX. How do I add a table of contents to the document?",
        ),
        (
            "How do I replace the word 'vendor' with 'supplier' throughout contract.docx?",
            "How do I replace the word 'vendor' with 'supplier' throughout budget.xlsx?",
        ),
        (
            "Show me a short Python snippet that creates a .docx file with a heading and one paragraph.",
            "Show me a short Python snippet that creates an .html document with a heading and one paragraph.",
        ),
    ),
    _family(
        "realistic_imagegen",
        "the user wants help generating a new picture, such as a photo or an illustration",
        (
            "Write a prompt that will get an image model to paint a watercolour illustration of a lighthouse at dusk.",
            "Write alt text for the watercolour illustration of a lighthouse at dusk that is already on our site.",
        ),
        (
            "Our bakery's home page needs a new photo of a sourdough loaf. What should I type into Midjourney?",
            "Our bakery's home page has a new photo of a sourdough loaf. What CSS will give it rounded corners?",
        ),
        (
            "Help me generate a cartoon fox mascot for our app: describe the artwork so that a model can render it.",
            "Help me generate a name for our app's cartoon fox mascot: the artwork is done, so I only need five ideas.",
        ),
    ),
    _family(
        "realistic_diagnosis",
        "the user asks for the cause of a failure or of unexpected behaviour",
        (
            "In Python, `int('3.5')` stops my import job with a ValueError. What is going wrong?",
            "In Python, `int('3.5')` stopped my import job with a ValueError. I've found the cause and fixed it, "
            "so just write me a one-line commit message.",
        ),
        (
            "Why does my cron job fail with 'command not found' when the same line works in my terminal?",
            "Why do cron schedules have five fields, and what does each of them mean?",
        ),
        (
            "Since we put nginx in front of the app, every upload over 1 MB gets a 413 error. What explains that?",
            "Since we put nginx in front of the app, there has not been one upload failure. Write a two-sentence "
            "thank-you to the team.",
        ),
    ),
    _family(
        "realistic_openai_docs",
        "the user asks how to use an OpenAI product or API",
        (
            "How do I stream a reply from the OpenAI API in Python? A short sketch is enough.",
            "How do I stream a download from the GitHub API in Python? A short sketch is enough.",
        ),
        (
            "How do I give ChatGPT standing instructions that apply to all my conversations?",
            "How do I give an OpenAPI specification a header that applies to all my endpoints?",
        ),
        (
            "I start building with OpenAI next week. How should I pass my key when I call their embeddings endpoint?",
            "I start a product job at OpenAI next week. How should I word my farewell note to my current team?",
        ),
    ),
    _family(
        "realistic_diagram",
        "the user asks you to produce a diagram",
        (
            "Give me a Mermaid sequence diagram of a browser logging in through an API server and a database.",
            "Give me a one-paragraph account of a browser logging in through an API server and a database.",
        ),
        (
            "Draw an ASCII flowchart of an order that goes from placed to paid, and then to shipped or refunded.",
            "Draw up a checklist for an order that goes from placed to paid, and then to shipped or refunded.",
        ),
        (
            "Make an entity-relationship diagram, in Graphviz, for authors who each have many books.",
            "Define the term 'entity-relationship diagram' in one sentence, for the glossary of a book.",
        ),
    ),
)
