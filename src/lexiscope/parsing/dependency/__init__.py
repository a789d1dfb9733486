"""Dependency parsers: three ways to find heads, and one to name the relations."""
