"""Run the steps in order: check, preview and build a whole project."""
