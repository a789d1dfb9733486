"""Whole documents: who wrote them, what class they are of, and what they are about."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.documents.classification import train_classifier as train_classifier
    from lexiscope.documents.classifier import Classifier as Classifier
    from lexiscope.documents.classifier import load_classifier as load_classifier
    from lexiscope.documents.topic_model import TopicModel as TopicModel
    from lexiscope.documents.topic_model import load_topics as load_topics
    from lexiscope.documents.topic_model import train_topics as train_topics

lazy.export(
    __name__,
    {
        "classification": ["train_classifier"],
        "classifier": ["Classifier", "load_classifier"],
        "topic_model": ["TopicModel", "load_topics", "train_topics"],
    },
)
