"""The pipeline: from a profile's tasks to executed notebooks, results and the report."""
