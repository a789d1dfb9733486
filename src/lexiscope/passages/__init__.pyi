from .question_classes import QuestionClassifier as QuestionClassifier
from .question_classes import load_questions as load_questions
from .question_classes import questions as questions
from .question_classes import train_questions as train_questions
from .ranker import Summarizer as Summarizer
from .ranker import load_summarizer as load_summarizer
from .ranker import train_summarizer as train_summarizer
from .retrieval import retrieve as retrieve
