"""Learners that several kinds of model share. They see arrays of ids, never text."""
