"""Tables as people save them: of documents, of metadata, and of results."""
