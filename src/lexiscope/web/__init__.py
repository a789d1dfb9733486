"""The workbench in a browser: pages, downloads and a JSON API over the library."""
