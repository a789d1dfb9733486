"""Summaries, topical segments, and answers to questions."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.passages.question_classes import QuestionClassifier as QuestionClassifier
    from lexiscope.passages.question_classes import load_questions as load_questions
    from lexiscope.passages.question_classes import questions as questions
    from lexiscope.passages.question_classes import train_questions as train_questions
    from lexiscope.passages.ranker import Summarizer as Summarizer
    from lexiscope.passages.ranker import load_summarizer as load_summarizer
    from lexiscope.passages.ranker import train_summarizer as train_summarizer
    from lexiscope.passages.retrieval import retrieve as retrieve

_HOMES = {
    "question_classes": ["QuestionClassifier", "load_questions", "questions", "train_questions"],
    "ranker": ["Summarizer", "load_summarizer", "train_summarizer"],
    "retrieval": ["retrieve"],
}
lazy.export(__name__, _HOMES)
