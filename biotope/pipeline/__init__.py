"""Run the steps in order: plan, check and build a whole project."""
