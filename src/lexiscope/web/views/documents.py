from lexiscope.web.views.view import View

VIEWS: list[View] = []
