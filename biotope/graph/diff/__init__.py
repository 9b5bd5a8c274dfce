"""What changed between two stored graphs. It serves `diff`, `view` and a build's warning of changed ids."""
