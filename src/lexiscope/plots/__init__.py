"""Results as Altair charts, for notebooks, files and the report.

Each function takes the table that the analysis of the same name gives, unless it says otherwise.
`save` writes a chart to a file.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
