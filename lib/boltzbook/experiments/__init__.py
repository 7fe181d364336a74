"""The papers' experiments as tasks: what a profile asks for, and how each task is carried out."""
