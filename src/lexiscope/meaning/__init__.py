from lexiscope.runtime import lazy

lazy.export(__name__, {})
