"""The ways in which a `Tagger` can choose its tags."""
