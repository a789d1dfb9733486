"""What the workbench shows. Each view is one function of the library, and one command."""

from lexiscope.web.views import documents, meaning, translation, words
from lexiscope.web.views.view import View

__all__ = ["VIEWS", "View"]

VIEWS = {
    view.name: view for field in (words, documents, meaning, translation) for view in field.VIEWS
}
