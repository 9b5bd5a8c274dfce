"""The figures that `biotope view` shows."""
