"""Data in: the papers' data sets, users' own files, and the gate that every array passes."""
