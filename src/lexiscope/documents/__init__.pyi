from .classification import train_classifier as train_classifier
from .classifier import Classifier as Classifier
from .classifier import load_classifier as load_classifier
from .topic_model import TopicModel as TopicModel
from .topic_model import load_topics as load_topics
from .topic_model import train_topics as train_topics
