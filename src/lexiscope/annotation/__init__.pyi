from .evaluation import confusion as confusion
from .models import load as load
from .pipeline import Pipeline as Pipeline
from .pipeline import train_parser as train_parser
from .pipeline import train_pipeline as train_pipeline
